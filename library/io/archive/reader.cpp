// Makes tensors of an archive's members: SuiteSparse's .tar.gz, NumPy's and SciPy's .npz, or any other tar or zip.
#include <algorithm>
#include <filesystem>
#include <set>

#include "io/archive/gzip.hpp"
#include "io/archive/members.hpp"
#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/signature.hpp"
#include "io/utf16.hpp"

namespace lacuna::io {
namespace {

Tensor read_matrix(const Source& source, FileKind kind) {
  if (kind == FileKind::npy) return read_npy(source);
  if (kind != FileKind::smtx && kind != FileKind::matrix_market) bad_file("it is not the matrix that its name says");
  const Source text = without_utf16(source);
  return kind == FileKind::smtx ? read_smtx(text) : read_matrix_market(text);
}

Tensor read_member(const Member& member, const std::string& name) {
  const auto read = [&](const Source& source) { return read_matrix(source, kind_of(source, member.path)); };
  Tensor tensor = within("member " + quote(member.path), [&] { return read_or_identify(member.source, read); });
  if (tensor.format != LACUNA_FORMAT_DENSE) return sparse_tensor(name, tensor.format, tensor.shape, tensor.arrays);
  tensor.arrays[0].name = name;
  return dense_tensor(tensor.values());
}

std::string without_ending(const std::string& path) {
  const std::string plain = without_gz(path);
  return plain.substr(0, plain.rfind('.'));
}

bool is_array(const Member& member) { return kind_of(without_gz(member.path)) == FileKind::npy; }

// The length of the first folder, if it holds all members. In an .npz file it is a part of the arrays' names.
size_t common_folder_length(const std::vector<Member>& members) {
  if (std::ranges::all_of(members, is_array)) return 0;
  const std::string folder = members[0].path.substr(0, members[0].path.find('/') + 1);
  const auto is_inside = [&](const Member& member) { return member.path.starts_with(folder); };
  return std::ranges::all_of(members, is_inside) ? folder.size() : 0;
}

// SuiteSparse puts NAME/NAME.mtx beside its right-hand sides and coordinates.
bool is_named_as_its_folder(const Member& member) {
  const std::filesystem::path path = without_ending(member.path);
  return !is_array(member) && path.filename() == path.parent_path().filename();
}

std::optional<Tensor> take_scipy_matrix(std::vector<Member>& members) {
  NamedSources arrays;
  for (const Member& member : members) {
    if (!arrays.emplace(member.path, member.source).second) bad_file("member ", quote(member.path), " is given twice");
  }
  std::optional<Tensor> matrix = take_scipy_matrix(arrays);
  std::erase_if(members, [&](const Member& member) { return !arrays.contains(member.path); });
  return matrix;
}

}  // namespace

Contents read_tar_or_zip(Source source, int64_t file_bytes) {
  Unpacker unpacker(file_bytes);
  std::vector<Member> members = unpack_matrices(source, unpacker);
  source = {};  // it may be a whole tar archive in memory

  Contents contents;
  std::set<std::string> names;
  std::vector<size_t> main_tensors;
  if (std::optional<Tensor> matrix = take_scipy_matrix(members)) {
    names.insert(matrix->name);
    main_tensors.push_back(0);
    contents.tensors.push_back(std::move(*matrix));
  }
  const size_t folder = common_folder_length(members);
  for (Member& member : members) {
    const std::string name = without_ending(member.path).substr(folder);
    if (!names.insert(name).second) bad_file("two of its members would be the tensor ", quote(name));
    if (is_named_as_its_folder(member)) main_tensors.push_back(contents.tensors.size());
    contents.tensors.push_back(read_member(member, name));
    member.source = {};
  }
  if (main_tensors.size() == 1) contents.main_tensor = main_tensors[0];
  return contents;
}

Source without_gzip(const Source& file) {
  Unpacker unpacker(file.size);
  return without_gzip(file, unpacker);
}

}  // namespace lacuna::io
