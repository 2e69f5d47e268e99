#include "arch/device.hpp"

namespace lacuna::arch {
namespace {

// Where a stream's capture has got to. A node's address may serve again in a later one.
struct Capture {
  bool is_active = false;
  unsigned long long id = 0;
  cudaGraphNode_t last_node = nullptr;  // unless the next node depends on none, or on several

  bool operator==(const Capture&) const = default;
};

Capture capture_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const cudaGraphNode_t* nodes = nullptr;
  size_t count = 0;
  unsigned long long id = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* edges = nullptr;
  const cudaError_t error = cudaStreamGetCaptureInfo(stream, &status, &id, nullptr, &nodes, &edges, &count);
#else
  const cudaError_t error = cudaStreamGetCaptureInfo(stream, &status, &id, nullptr, &nodes, &count);
#endif
  check(error, "asking whether the stream is being captured");
  if (status != cudaStreamCaptureStatusActive) return {};
  return {true, id, count == 1 ? nodes[0] : nullptr};
}

// After this thread's last kernel that lets the next one start early.
thread_local Capture after_own_kernel;

}  // namespace

void launch_function(const void* kernel, dim3 blocks, unsigned threads, int shared_bytes, void* stream,
                     const void* arguments, LaunchOptions options) {
  cudaLaunchAttribute attributes[2] = {};
  cudaLaunchConfig_t config = {
      blocks, dim3(threads), static_cast<size_t>(shared_bytes), static_cast<cudaStream_t>(stream), attributes, 0};
  // In a graph, a dependent launch is 0.2 us slower than a plain one, unless the previous kernel lets it start early.
  const Capture capture = options.is_dependent ? capture_of(config.stream) : Capture{};
  if (options.is_dependent && (!capture.is_active || capture == after_own_kernel)) {
    attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (options.cluster > 1) {
    attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {options.cluster, 1, 1};
  }
  void* pointers[] = {const_cast<void*>(arguments)};
  check(cudaLaunchKernelExC(&config, kernel, pointers), "launching a kernel");
  if (capture.is_active) after_own_kernel = capture_of(config.stream);
}

}  // namespace lacuna::arch
