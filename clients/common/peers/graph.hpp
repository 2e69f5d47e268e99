// Launches captured from a GPU's stream.
#pragma once

#include <functional>

#include "common/peers/gpu_runtime.hpp"
#include "common/peers/owned.hpp"

namespace lacuna::clients {

class Graph {
 public:
  Graph(gpu::Stream stream, const std::function<void()>& enqueue,
        LACUNA_GPU(StreamCaptureMode) mode = LACUNA_GPU(StreamCaptureModeGlobal))
      : stream_(stream) {
    gpu::check(LACUNA_GPU(StreamBeginCapture)(stream_, mode), "starting a capture");
    try {
      enqueue();
    } catch (...) {
      static_cast<void>(LACUNA_GPU(StreamEndCapture)(stream_, graph_.out()));
      gpu::clear_last_error();
      throw;
    }
    gpu::check(LACUNA_GPU(StreamEndCapture)(stream_, graph_.out()), "ending a capture");
    gpu::check(LACUNA_GPU(GraphInstantiateWithFlags)(executable_.out(), graph_.get(), 0), "instantiating a graph");
  }

  void launch() const { gpu::check(LACUNA_GPU(GraphLaunch)(executable_.get(), stream_), "launching a graph"); }
  [[nodiscard]] LACUNA_GPU(Graph_t) get() const { return graph_.get(); }

 private:
  gpu::Stream stream_;
  Owned<LACUNA_GPU(Graph_t), LACUNA_GPU(GraphDestroy)> graph_;
  Owned<LACUNA_GPU(GraphExec_t), LACUNA_GPU(GraphExecDestroy)> executable_;
};

}  // namespace lacuna::clients
