/* lacuna::io: matrices and checkpoints in files. docs/files.md is the guide to this header.
 *
 * The conventions are those of lacuna.h, and lacuna_last_error() names the cause of a failure.
 * A file is a list of named tensors. As a matrix, a tensor has its first axis as rows and all others as columns. A
 * sparse tensor may state another order of its axes, and may be a batch of matrices. The kinds of file are
 * .safetensors, .json (a sharded checkpoint's index), .npy, .npz, .mtx, .smtx, and tar and zip archives of matrices.
 * A reader also takes them gzipped. */
#ifndef LACUNA_IO_H
#define LACUNA_IO_H

#include <lacuna/lacuna.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most that a checkpoint's header or index may have: bytes, and arrays that it lists. */
#define LACUNA_MAX_HEADER_BYTES 33554432
#define LACUNA_MAX_HEADER_ARRAYS 250000

/* ---- Files: read by any number of threads at once ---- */

typedef struct lacuna_file_s* lacuna_file;

/* What this struct and the next point to lives as long as the file. */
typedef struct lacuna_file_info {
  size_t size;
  size_t tensor_count;
  size_t metadata_count; /* without the keys that describe the sparse tensors */
  const char* const* metadata_keys;
  const char* const* metadata_values;
  size_t path_count; /* the path that was opened, then those of its shards */
  const char* const* paths;
} lacuna_file_info;

typedef struct lacuna_tensor_info {
  size_t size;
  const char* name;  /* "matrix" in the kinds of file that hold one tensor */
  const char* dtype; /* as safetensors spells it, such as "BF16" or "I64"; with codes, that of the weights */
  lacuna_type type;  /* 0 if that is no lacuna_type */
  lacuna_format format;
  size_t rank;
  const int64_t* shape; /* of the dense tensor, whatever the format */
  int64_t rows;         /* of the matrix that a load gives */
  int64_t cols;
  int64_t block_size;   /* blocked-ELL's, else 0 */
  int64_t stored_bytes; /* of all its arrays; for a text file or an archive, once it is parsed */
  /* The tensor's axes in the matrix's order: the batch's, the rows', then the columns'. {1, 0} is a weight stored as
   * [in, out], and {0, 2, 3, 1} a convolution. NULL where the file states none, and they are in their own order. */
  const int32_t* axes;
  size_t batch_rank;   /* 1 if the first of those axes numbers a batch of matrices, else 0 */
  int64_t batch_count; /* that axis's extent, else 1 */
  const char* path;    /* the one of the file's paths that holds its values */
  /* Of a quantised tensor, as in lacuna_compact, and else all 0. */
  lacuna_codes codes;
  lacuna_type scale_type;
  int64_t group_size;
  int32_t zero_points; /* whether it has any */
  int32_t reserved;
} lacuna_tensor_info;

LACUNA_API lacuna_status lacuna_file_info_init(lacuna_file_info* info, size_t size);
LACUNA_API lacuna_status lacuna_tensor_info_init(lacuna_tensor_info* info, size_t size);

/* Reads and checks the headers of a checkpoint, and all of a text file or an archive. */
LACUNA_API lacuna_status lacuna_file_open(lacuna_file* file, const char* path);
LACUNA_API lacuna_status lacuna_file_close(lacuna_file file); /* NULL is allowed */
LACUNA_API lacuna_status lacuna_file_get_info(lacuna_file file, lacuna_file_info* info);
/* Tensors are numbered in the order of their data. */
LACUNA_API lacuna_status lacuna_file_get_tensor(lacuna_file file, size_t index, lacuna_tensor_info* info);
/* Here and below, NULL names the tensor of a file that has just one, or the main matrix of an archive. */
LACUNA_API lacuna_status lacuna_file_find_tensor(lacuna_file file, const char* name, lacuna_tensor_info* info);

/* ---- Edge lists: text with an edge on each line, or integers in the shape 2 x E or E x 2 ---- */

#define LACUNA_FROM_FILE (-1)

typedef enum lacuna_graph {
  LACUNA_GRAPH_DIRECTED = 0,
  LACUNA_GRAPH_UNDIRECTED = 1, /* each edge also stands for its reverse */
  LACUNA_GRAPH_BIPARTITE = 2   /* the sources and the targets are numbered apart */
} lacuna_graph;

typedef enum lacuna_repeats {
  LACUNA_REPEATS_DEFAULT = 0, /* they add up, but an undirected edge that is listed in both directions is refused */
  LACUNA_REPEATS_ADD = 1,
  LACUNA_REPEATS_ONCE = 2 /* their weights must be equal */
} lacuna_repeats;

typedef struct lacuna_edge_list {
  size_t size;
  lacuna_graph graph;
  lacuna_repeats repeats;
  int64_t first_id;      /* or LACUNA_FROM_FILE, the default, which refuses a file that leaves it open */
  int64_t nodes;         /* the sources of a bipartite graph; 0 for as many as the file shows */
  int64_t target_nodes;  /* of a bipartite graph, and else 0 */
  int32_t source_column; /* these three count from 1, and all are 0 for those that the file shows */
  int32_t target_column;
  int32_t weight_column; /* 0 beside the other two: every edge weighs 1 */
  int32_t reserved;      /* 0 */
} lacuna_edge_list;

LACUNA_API lacuna_status lacuna_edge_list_init(lacuna_edge_list* edges, size_t size, lacuna_graph graph);
/* The file has one CSR tensor, with a row for each target and a column for each source. Its metadata "edge_list" says
 * in words how it was read. */
LACUNA_API lacuna_status lacuna_file_open_edges(lacuna_file* file, const char* path, const lacuna_edge_list* edges);

/* ---- Loading. Each call has ended when it returns, and what it made outlives the file ---- */

#define LACUNA_TO_END (-1)

/* A range of the matrix's rows and columns, in a range of its batch items; NULL is all of it. A tensor that is stored
 * as 2:4 or a bitmap is cut at multiples of 8 columns, or of its group size, and blocked-ELL between blocks. */
typedef struct lacuna_shard {
  size_t size;
  int64_t first_row;
  int64_t rows; /* or LACUNA_TO_END */
  int64_t first_col;
  int64_t cols; /* or LACUNA_TO_END */
  int64_t first_item;
  int64_t items; /* 0 or LACUNA_TO_END for all from first_item on */
} lacuna_shard;

LACUNA_API lacuna_status lacuna_shard_init(lacuna_shard* shard, size_t size, int64_t first_row, int64_t rows,
                                           int64_t first_col, int64_t cols);

/* Both round values to the type that is asked for, and refuse one that it cannot hold.
 * dense is row-major or column-major, has the shard's shape and batch count, and lies on the handle's device. It is
 * written only when all of the shard has been read into a temporary and checked. */
LACUNA_API lacuna_status lacuna_load_dense(lacuna_handle handle, lacuna_file file, const char* name,
                                           const lacuna_shard* shard, const lacuna_dense* dense);
/* type 0 is the stored one. The conversion applies to the shard, in that type. NULL keeps the stored format and any
 * codes, and makes CSR of a dense tensor. A conversion takes the weights that codes stand for. */
LACUNA_API lacuna_status lacuna_load_sparse(lacuna_handle handle, lacuna_file file, const char* name,
                                            const lacuna_shard* shard, lacuna_type type,
                                            const lacuna_conversion* conversion, lacuna_sparse* sparse);
/* Copies a tensor that is stored as 2:4 without codes into the caller's arrays, and never expands it. They have the
 * shard's shape and batch count, and any type. Values are rounded, and written once all have been checked. */
LACUNA_API lacuna_status lacuna_load_2_4(lacuna_handle handle, lacuna_file file, const char* name,
                                         const lacuna_shard* shard, const lacuna_2_4* arrays);
/* The same for a bitmap or a quantised tensor, in two calls. The first fills in all but the pointers, which become
 * NULL; its type is 0 for the stored one. The second writes to those arrays, the const ones too. It needs
 * zero_points just if the tensor has any, and takes another scale_type or offset_type than the first chose. */
LACUNA_API lacuna_status lacuna_file_get_compact(lacuna_file file, const char* name, const lacuna_shard* shard,
                                                 lacuna_type type, lacuna_compact* arrays);
LACUNA_API lacuna_status lacuna_load_compact(lacuna_handle handle, lacuna_file file, const char* name,
                                             const lacuna_shard* shard, const lacuna_compact* arrays);

/* ---- Writers: one thread at a time. Nothing appears at the path before the commit ---- */

typedef struct lacuna_writer_s* lacuna_writer;

/* A .safetensors file takes any tensors and metadata, an .mtx file one matrix, and an .npy file one dense tensor. */
LACUNA_API lacuna_status lacuna_writer_create(lacuna_writer* writer, const char* path);
/* Completes the file, and puts it in the place of any other at the path, whose permissions it takes; a symbolic link is
 * followed. If that fails, the path keeps what it had. Either way the writer takes nothing more, and is still to be
 * destroyed. */
LACUNA_API lacuna_status lacuna_writer_commit(lacuna_writer writer);
LACUNA_API lacuna_status lacuna_writer_destroy(lacuna_writer writer); /* NULL is allowed */

LACUNA_API lacuna_status lacuna_writer_add_metadata(lacuna_writer writer, const char* key, const char* value);
/* Each has written the tensor when it returns. shape has rank extents and flattens to the matrix; NULL is the matrix's
 * own. dense is one row-major or column-major matrix. sparse may be a batch, which then is the shape's first axis.
 * A NULL name is "matrix". */
LACUNA_API lacuna_status lacuna_writer_add_dense(lacuna_handle handle, lacuna_writer writer, const char* name,
                                                 const lacuna_dense* dense, size_t rank, const int64_t* shape);
LACUNA_API lacuna_status lacuna_writer_add_sparse(lacuna_handle handle, lacuna_writer writer, const char* name,
                                                  lacuna_sparse sparse, size_t rank, const int64_t* shape);
/* The same for a matrix that has its tensor's axes in another order. axes and batch_rank are lacuna_tensor_info's. */
LACUNA_API lacuna_status lacuna_writer_add_permuted(lacuna_handle handle, lacuna_writer writer, const char* name,
                                                    lacuna_sparse sparse, size_t rank, const int64_t* shape,
                                                    const int32_t* axes, size_t batch_rank);
/* A tensor of any dtype, as it is stored. */
LACUNA_API lacuna_status lacuna_writer_copy_tensor(lacuna_writer writer, lacuna_file file, const char* name);
/* What the tensors so far take in the file, without a checkpoint's header. */
LACUNA_API lacuna_status lacuna_writer_get_bytes(lacuna_writer writer, int64_t* bytes);

/* Tells before any work whether a file of the path's kind can hold info's metadata and its tensor_count tensors: their
 * names, types and formats, and the size of their header. It touches no file. The tensors' size is read from the first,
 * and their stored_bytes may be estimates. */
LACUNA_API lacuna_status lacuna_check_contents(const char* path, const lacuna_file_info* info,
                                               const lacuna_tensor_info* tensors);

/* ---- Initialisers ---- */

static inline lacuna_file_info lacuna_empty_file_info(void) {
  lacuna_file_info info;
  lacuna_file_info_init(&info, sizeof info);
  return info;
}

static inline lacuna_tensor_info lacuna_empty_tensor_info(void) {
  lacuna_tensor_info info;
  lacuna_tensor_info_init(&info, sizeof info);
  return info;
}

static inline lacuna_edge_list lacuna_default_edge_list(lacuna_graph graph) {
  lacuna_edge_list edges;
  lacuna_edge_list_init(&edges, sizeof edges, graph);
  return edges;
}

static inline lacuna_shard lacuna_row_shard(int64_t first_row, int64_t rows) {
  lacuna_shard shard;
  lacuna_shard_init(&shard, sizeof shard, first_row, rows, 0, LACUNA_TO_END);
  return shard;
}

static inline lacuna_shard lacuna_col_shard(int64_t first_col, int64_t cols) {
  lacuna_shard shard;
  lacuna_shard_init(&shard, sizeof shard, 0, LACUNA_TO_END, first_col, cols);
  return shard;
}

#ifdef __cplusplus
}
#endif

#endif
