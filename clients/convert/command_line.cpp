#include <CLI/CLI.hpp>
#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>

#include "convert/failure.hpp"
#include "convert/options.hpp"

namespace lacuna::convert {
namespace {

// The names are those of first and of the values that follow it.
template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& target, Enum first,
                        const std::vector<std::string>& names, const std::string& help) {
  const auto choose = [&target, first, names](const std::string& name) {
    target = static_cast<Enum>(first + (std::ranges::find(names, name) - names.begin()));
  };
  return app.add_option(flag, help)->check(CLI::IsMember(names))->each(choose)->type_name("NAME");
}

void add_options(CLI::App& app, Options& options, std::vector<std::string>& layouts) {
  std::vector<std::string> types;
  for (int type = LACUNA_F16; type <= LACUNA_COMPLEX_F64; ++type) {
    types.emplace_back(lacuna_type_name(static_cast<lacuna_type>(type)));
  }
  app.add_option(
         "IN", options.input,
         "A model's folder, .safetensors, a sharded checkpoint's index .json, .npy, .npz, .mtx, .smtx, .mtx.gz, "
         ".tar.gz, or an edge list")
      ->required();
  app.add_option("OUT", options.output, "A folder if IN is one, .safetensors, .npy or .mtx. A dry run needs none");
  add_choice(app, "--to", options.format, LACUNA_FORMAT_DENSE, {format_names.begin(), format_names.end()},
             "The format of the weights in OUT")
      ->required();
  add_choice(app, "--prune", options.prune, LACUNA_PRUNE_NONE, {"none", "strip", "tile"},
             "How to prune to 2:4: by default strip for --to 2:4, else none");
  add_choice(app, "--type", options.type, LACUNA_F16, types, "Round the weights to this type first");
  app.add_option("--sparsity", options.sparsity, "Drop this share of each weight's blocks, the lightest first")
      ->type_name("S");
  app.add_option("--block", options.block_size, "The side of a block: by default 16 for blocked-ell, else 1")
      ->type_name("B");
  app.add_option("--include", options.include,
                 "Convert only these tensors, routers, tables and heads too; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  app.add_option("--exclude", options.exclude, "Copy these tensors as they are; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  app.add_option(
         "--layout", layouts,
         "The axes of these weights, or of all of that rank: in,out or batch,in,out or out,in,k,k and the like; "
         "may be repeated")
      ->type_name("[GLOB=]AXES")
      ->allow_extra_args(false);
  app.add_flag("--force", options.force, "Replace an OUT that exists");
  app.add_flag("--dry-run", options.dry_run, "Print the table, and write nothing");
}

[[noreturn]] void refuse_usage(const std::string& cause) { refuse(cause + " (see --help)"); }

struct EdgeFlags {
  lacuna_edge_list list = lacuna_default_edge_list(LACUNA_GRAPH_DIRECTED);
  std::vector<std::string> first_id;
  std::vector<std::string> nodes;
  std::vector<std::string> columns;
};

void add_edge_options(CLI::App& app, EdgeFlags& flags, bool& as_matrix) {
  CLI::Option* edges =
      add_choice(app, "--edges", flags.list.graph, LACUNA_GRAPH_DIRECTED, {"directed", "undirected", "bipartite"},
                 "IN lists the edges of such a graph, as text or as 2xE or Ex2 integers. The targets become the rows");
  const auto add_numbers = [&](const char* flag, std::vector<std::string>& numbers, const char* form,
                               const char* help) {
    app.add_option(flag, numbers, help)->type_name(form)->delimiter(',')->allow_extra_args(false)->needs(edges);
  };
  add_numbers("--nodes", flags.nodes, "N[,M]", "The number of nodes; for a bipartite graph, of sources and of targets");
  add_numbers("--first-id", flags.first_id, "ID", "The id of the first node, usually 0 or 1");
  add_numbers("--columns", flags.columns, "S,T[,W]", "The columns of the source, the target and the weight, from 1");
  add_choice(app, "--repeats", flags.list.repeats, LACUNA_REPEATS_ADD, {"add", "once"},
             "Whether repeated edges add up or count once")
      ->needs(edges);
  app.add_flag("--as-matrix", as_matrix, "IN's 2xE or Ex2 integers are a matrix, and no edges")->excludes(edges);
}

// CLI11 would read a leading zero as octal.
template <class Integer>
void parse_numbers(const std::string& flag, const std::vector<std::string>& texts, Integer least,
                   const std::vector<Integer*>& targets) {
  if (texts.size() > targets.size()) refuse_usage(flag + " has too many numbers");
  for (size_t i = 0; i < texts.size(); ++i) {
    const char* last = texts[i].data() + texts[i].size();
    const auto [end, error] = std::from_chars(texts[i].data(), last, *targets[i]);
    if (error != std::errc{} || end != last || *targets[i] < least) {
      refuse_usage(flag + " has '" + texts[i] + "', but takes integers from " + std::to_string(least));
    }
  }
}

void add_code_options(CLI::App& app, Options& options, std::string& group_size) {
  CLI::Option* codes =
      add_choice(app, "--codes", options.codes, LACUNA_CODES_I4, {codes_names.begin() + 1, codes_names.end()},
                 "Quantise the weights of 2:4 or a bitmap to these codes, with scales");
  app.add_option("--group-size", group_size,
                 "The columns that share a scale, or 0 for a row: by default 128 for i4, else 0")
      ->type_name("G")
      ->needs(codes);
  app.add_flag("--zero-points", options.zero_points, "Give each group of integer codes a zero point")->needs(codes);
}

void check_code_options(const Options& options) {
  if (options.codes == LACUNA_CODES_NONE) return;
  if (options.format != LACUNA_FORMAT_2_4 && options.format != LACUNA_FORMAT_BITMAP) {
    refuse_usage("--codes needs --to 2:4 or --to bitmap");
  }
  if (options.codes == LACUNA_CODES_I4 && options.format == LACUNA_FORMAT_BITMAP) {
    refuse_usage("--codes i4 needs --to 2:4, since a bitmap's codes have 8 bits");
  }
  if (options.zero_points && options.codes == LACUNA_CODES_E4M3) refuse_usage("--zero-points needs --codes i4 or i8");
  const int64_t size = options.group_size.value_or(0);
  if (size != 0 && (size < smallest_group || !std::has_single_bit<uint64_t>(size))) {
    refuse_usage("--group-size must be a power of two from 32 on, or 0 for a whole row");
  }
}

lacuna_edge_list parse_edge_flags(const EdgeFlags& flags) {
  lacuna_edge_list list = flags.list;
  if (!flags.nodes.empty() && flags.nodes.size() != (list.graph == LACUNA_GRAPH_BIPARTITE ? 2U : 1U)) {
    refuse_usage("--nodes takes one number, or SOURCES,TARGETS for a bipartite graph");
  }
  parse_numbers<int64_t>("--first-id", flags.first_id, 0, {&list.first_id});
  parse_numbers<int64_t>("--nodes", flags.nodes, 1, {&list.nodes, &list.target_nodes});
  parse_numbers<int32_t>("--columns", flags.columns, 1,
                         {&list.source_column, &list.target_column, &list.weight_column});
  return list;
}

LayoutOption parse_layout(const std::string& text) {
  const size_t axes = text.rfind('=') + 1;
  const std::optional<Layout> layout = Layout::parse(text.substr(axes));
  if (!layout) {
    refuse_usage("--layout '" + text + "' must name each axis: one as out, one as in, and any other as batch or k");
  }
  return {text.substr(0, std::max<size_t>(axes, 1) - 1), *layout};
}

}  // namespace

std::optional<Options> parse_command_line(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Prunes, quantises, compresses and expands the weights of a model, or one matrix.", "lacuna-convert");
  app.set_version_flag("--version", lacuna_version());
  app.footer("Exit status: 0 when all is well, 1 when memory or the disk runs out, 2 for bad usage or a bad input.");
  std::vector<std::string> layouts;
  add_options(app, options, layouts);
  std::string group_size;
  add_code_options(app, options, group_size);
  EdgeFlags edge_flags;
  add_edge_options(app, edge_flags, options.as_matrix);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_usage(error.what());
  }
  if (app.count("--edges") != 0) options.edges = parse_edge_flags(edge_flags);
  if (app.count("--prune") == 0 && options.format == LACUNA_FORMAT_2_4) {
    options.prune = LACUNA_PRUNE_STRIP;
    options.prunes_by_default = options.sparsity == 0;
  }
  if (app.count("--group-size") != 0) {
    parse_numbers<int64_t>("--group-size", {group_size}, 0, {&options.group_size.emplace()});
  }
  check_code_options(options);
  const bool is_share = options.sparsity >= 0 && options.sparsity <= 1;
  if (!is_share) refuse_usage("--sparsity must be from 0 to 1");
  if (app.count("--block") != 0 && options.block_size < 1) refuse_usage("--block must be at least 1");
  if (options.block_size != 0 && options.sparsity == 0 && options.format != LACUNA_FORMAT_BLOCKED_ELL) {
    refuse_usage("--block needs --sparsity or --to blocked-ell");
  }
  if (options.type == LACUNA_I32 && (options.format != LACUNA_FORMAT_DENSE || options.drops_values())) {
    refuse_usage("--type i32 needs --to dense and no pruning, since no sparse matrix has that type");
  }
  if (options.dry_run && app.count("OUT") == 0) {
    options.output = std::filesystem::is_directory(options.input) ? "OUT" : "OUT.safetensors";
  }
  if (options.input.empty() || options.output.empty()) refuse_usage("IN and OUT are required, and must not be empty");
  if (is_any(clients::lower_case(options.output), "*.gz *.tgz *.tar *.npz *.zip *.bz2 *.xz *.zst")) {
    refuse(options.output + ": archives are read, but not written: OUT must be a folder, .safetensors, .npy or .mtx");
  }
  for (const std::string& text : layouts) options.layouts.push_back(parse_layout(text));
  return options;
}

}  // namespace lacuna::convert
