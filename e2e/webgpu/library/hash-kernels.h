// The test model's GPU kernels. ../prediction.ts works out the same numbers on the CPU.
//
// A row is 64 floats that hold whole numbers. Attention over n tokens gives, in each column, the sum of their
// hashes plus n squared, modulo a prime. Joining two such sums needs both counts, as joining real attention needs
// both log-sums, so the merge has the real kernel's race.
#pragma once
#include <string>
#include <vector>

struct Kernel {
  std::string name;
  /** "name: type" is read, "mut name: type" is written too. */
  std::vector<std::string> buffers;
  /** Runs for each `row` of the launch and each of 64 `column`s. `count` is the launch's one number. */
  std::string body;
};

const std::string kShared = R"(
const PRIME = 65521u;
fn mix(a: u32, b: u32) -> u32 {
  let x = (a ^ (b * 0x9e3779b1u)) * 0x85ebca6bu;
  let y = (x ^ (x >> 15u)) * 0xc2b2ae35u;
  return y ^ (y >> 16u);
}
)";

const std::vector<Kernel> kKernels = {
    {"embed_kernel", {"ids: i32", "mut out: f32"}, R"(
  out[row * 64u + column] = f32(ids[row]);)"},

    {"hash_kernel", {"qkv: f32", "positions: i32", "mut values: f32"}, R"(
  values[row * 64u + column] = f32(mix(mix(u32(qkv[row * 64u]), u32(positions[row])), column) % PRIME);)"},

    {"append_kernel", {"mut pages: f32", "values: f32", "slots: i32"}, R"(
  let slot = u32(slots[row]);
  pages[(slot / 16u * 32u + slot % 16u) * 64u + column] = values[row * 64u + column];)"},

    // Only the last row of a batch reaches the logits, so the three below work out that row alone.
    {"attend_new_kernel", {"values: f32", "mut V: f32", "mut S: f32"}, R"(
  var sum = count * count % PRIME;
  for (var i = 0u; i < count; i++) { sum = (sum + u32(values[i * 64u + column])) % PRIME; }
  V[(count - 1u) * 64u + column] = f32(sum);
  S[count - 1u] = f32(count);)"},

    {"attend_cached_kernel", {"pages: f32", "range: i32", "pageIds: i32", "lastPage: i32", "mut V: f32", "mut S: f32"}, R"(
  let cached = u32((range[1] - range[0] - 1) * 16 + lastPage[0]);
  var sum = cached * cached % PRIME;
  for (var i = 0u; i < cached; i++) {
    sum = (sum + u32(pages[(u32(pageIds[i / 16u]) * 32u + i % 16u) * 64u + column])) % PRIME;
  }
  V[(count - 1u) * 64u + column] = f32(sum);
  S[count - 1u] = f32(cached);)"},

    {"merge_state_inplace_kernel", {"mut S: f32", "S_other: f32", "mut V: f32", "V_other: f32"}, R"(
  let at = (count - 1u) * 64u + column;
  let own = S[count - 1u];
  let other = S_other[count - 1u];
  V[at] = f32((u32(V[at]) + u32(V_other[at]) + 2u * u32(own) * u32(other)) % PRIME);
  S[count - 1u] = own + other;)"},

    {"recur_kernel", {"embeddings: f32", "mut state: f32"}, R"(
  var hash = u32(state[column]);
  for (var i = 0u; i < count; i++) { hash = mix(hash + column, u32(embeddings[i * 64u])) % PRIME; }
  state[column] = f32(hash);)"},

    {"copy_kernel", {"source: f32", "mut copy: f32"}, R"(
  copy[column] = source[column];)"},

    {"logits_kernel", {"attended: f32", "state: f32", "weights: u32", "mut logits: f32"}, R"(
  let id = row * 64u + column;
  let hash = mix(mix(u32(attended[(count - 1u) * 64u + column]), u32(state[column])), weights[id]);
  logits[id] = f32(hash >> 8u) / 1048576.0;)"},
};
