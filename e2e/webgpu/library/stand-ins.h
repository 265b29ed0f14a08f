// TVM's wheels leave out its support headers. What the test model needs of them is only declared, never run:
// streams for saving modules and tensors to disk, and a profiler's marker.
#pragma once
#include <tvm/ffi/endian.h>

#include <cstddef>
#include <cstdlib>

namespace tvm::support {

struct Stream {
  template <typename... Arguments> Stream(Arguments&&...) {}
  virtual ~Stream() = default;
  template <typename... Arguments> bool Read(Arguments&&...) { std::abort(); }
  template <typename... Arguments> bool ReadArray(Arguments&&...) { std::abort(); }
  template <typename... Arguments> void Write(Arguments&&...) { std::abort(); }
  template <typename... Arguments> void WriteArray(Arguments&&...) { std::abort(); }
  void InitPosition() {}
  void Finish() {}
};
using BytesInStream = Stream;
using BytesOutStream = Stream;
using Base64InStream = Stream;
using Base64OutStream = Stream;

template <typename Value> struct Serializer {
  static void Write(Stream*, const Value&) { std::abort(); }
  static bool Read(Stream*, Value*) { std::abort(); }
};

struct NVTXScopedRange {
  explicit NVTXScopedRange(const char*) {}
};

}  // namespace tvm::support
