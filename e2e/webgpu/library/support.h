// TVM's wheels leave out its support headers, so this stands in for them. A library reads its bytecode and shaders
// through these streams: values as they lie in memory, and a 64-bit count before each string, list and map.
// A library never saves anything, so writing aborts.
#pragma once
#include <dlpack/dlpack.h>
#include <tvm/ffi/container/array.h>
#include <tvm/ffi/container/map.h>
#include <tvm/ffi/endian.h>
#include <tvm/ffi/string.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

namespace tvm::support {

template <typename Value, typename = void> struct Serializer;

struct Stream {
  virtual ~Stream() = default;
  virtual size_t Read(void*, size_t) { std::abort(); }
  virtual size_t Write(const void*, size_t) { std::abort(); }
  template <typename Value> bool Read(Value* value) { return Serializer<Value>::Read(this, value); }
  template <typename Value> bool ReadArray(Value* values, size_t count) {
    return std::all_of(values, values + count, [this](Value& value) { return Read(&value); });
  }
  template <typename Value> void Write(const Value&) { std::abort(); }
  template <typename Value> void WriteArray(const Value*, size_t) { std::abort(); }
};

struct BytesInStream : Stream {
  const char *next, *end;
  BytesInStream(const void* data, size_t size) : next(static_cast<const char*>(data)), end(next + size) {}
  template <typename Bytes> explicit BytesInStream(const Bytes& bytes) : BytesInStream(bytes.data(), bytes.size()) {}
  using Stream::Read;
  size_t Read(void* target, size_t size) override {
    size = std::min<size_t>(size, end - next);
    std::memcpy(target, next, size);
    next += size;
    return size;
  }
};

struct UnusedStream : Stream {
  template <typename... Arguments> UnusedStream(Arguments&&...) {}
  void InitPosition() {}
  void Finish() {}
};
using BytesOutStream = UnusedStream;
using Base64InStream = UnusedStream;
using Base64OutStream = UnusedStream;

/** Reads a count and that many items. */
template <typename Item, typename Add> bool ReadEach(Stream* stream, Add add) {
  uint64_t count;
  if (!stream->Read(&count)) return false;
  for (; count > 0; count--) {
    Item item;
    if (!stream->Read(&item)) return false;
    add(std::move(item));
  }
  return true;
}

template <typename First, typename Second> bool ReadParts(Stream* stream, std::pair<First, Second>* pair) {
  return stream->Read(&pair->first) && stream->Read(&pair->second);
}
template <typename Item> bool ReadParts(Stream* stream, std::vector<Item>* list) {
  list->clear();
  return ReadEach<Item>(stream, [&](Item item) { list->push_back(std::move(item)); });
}
template <typename Item> bool ReadParts(Stream* stream, ffi::Array<Item>* list) {
  return ReadEach<Item>(stream, [&](Item item) { list->push_back(std::move(item)); });
}
template <typename Key, typename Item> bool ReadParts(Stream* stream, std::unordered_map<Key, Item>* map) {
  return ReadEach<std::pair<Key, Item>>(stream, [&](auto entry) { map->insert(std::move(entry)); });
}
template <typename Key, typename Item> bool ReadParts(Stream* stream, ffi::Map<Key, Item>* map) {
  return ReadEach<std::pair<Key, Item>>(stream, [&](auto entry) { map->Set(entry.first, entry.second); });
}

template <typename Value>
constexpr bool kIsText =
    std::is_same_v<Value, std::string> || std::is_same_v<Value, ffi::String> || std::is_same_v<Value, ffi::Bytes>;

template <typename Value, typename> struct Serializer {
  static void Write(Stream*, const Value&) { std::abort(); }
  static bool Read(Stream* stream, Value* value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      return stream->Read(value, sizeof(Value)) == sizeof(Value);
    } else if constexpr (kIsText<Value>) {
      uint64_t size;
      if (!stream->Read(&size)) return false;
      std::string text(size, 0);
      if (stream->Read(text.data(), size) != size) return false;
      *value = Value(std::move(text));
      return true;
    } else {
      return ReadParts(stream, value);
    }
  }
};

struct NVTXScopedRange {
  template <typename Name> explicit NVTXScopedRange(const Name&) {}
};

}  // namespace tvm::support
