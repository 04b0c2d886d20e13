#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

// What becomes of a sentence's scores, as steps over its (query, key) pairs. Each step has a number
// for each pair and head. A kernel runs them on tiles, and `ops` on padded tensors.
namespace attnlab::formula {

enum class Op : uint8_t {
  // What a program is given.
  constant,
  score,
  query_position,
  key_position,
  head,     ///< From 1.
  length,   ///< Of the keys' sentence.
  visible,  ///< On padded tensors only: the keys that earlier stages have left visible.
  carried,  ///< What the previous query left for this key; 0 at the first.
  kept,     ///< The dropout mask of the weights.
  noise,    ///< Standard normal in training, and 0 otherwise.
  lookup,   ///< An operand's number, at a whole index that is held within its table.

  // Pointwise. Comparisons give 0 or 1.
  add,
  subtract,
  multiply,
  divide,
  power,
  minimum,
  maximum,
  less,
  less_equal,
  equal,
  not_equal,
  where,
  abs,
  exp,
  log,
  log1p,
  sqrt,
  floor,
  sin,
  cos,
  tanh,
  sigmoid,
  softplus,

  // Over all of a query's keys; hidden ones have been given a value that does not count.
  sum,
  largest,
  kth_largest,  ///< It has no gradient. Minus infinity if there are fewer keys.
  sum_before,
  sum_after,
  carry_over,  ///< Of (d, x): u[j] = d[j - 1] u[j - 1] + x[j].
  softmax,     ///< Like the next three, 0 for minus infinity, even in a whole row.
  sparsemax,
  entmax15,
  entmax,  ///< Of (scores, alpha).

  across_heads,  ///< Times an operand, [heads, heads].
  check,         ///< Reports a NaN.
  collect,       ///< Of (x, index): sums each query's x by index, for a result of its own.
};

/// What an operand has a number, or a table of them, for. A query or key has one for each head.
enum class Per : uint8_t { site, head, query, key };

/// A step's place in its program.
using Id = int32_t;
inline constexpr Id no_step = -1;

inline constexpr double infinite = std::numeric_limits<double>::infinity();

struct Step {
  Op op = Op::constant;
  std::array<Id, 3> inputs{no_step, no_step, no_step};
  double number = 0;  ///< A constant, an operand's place, the k of kth_largest, or a check's tag.
  Per per = Per::site;

  bool varies = false;  ///< From key to key. Other steps take one number for each query.
  bool learns = false;  ///< A gradient passes through it.
  bool whole = false;
  bool boolean = false;
  int32_t varying_before = 0;  ///< How many earlier steps vary.
};

/// How far before and after its own position a query can see.
struct Reach {
  static constexpr int64_t any_distance = int64_t{1} << 40;
  int64_t back = any_distance;
  int64_t ahead = any_distance;
};

struct Program {
  std::vector<Step> steps;  ///< Each reads only earlier ones.
  Id result = no_step;
  Id carry = no_step;  ///< What the next query finds as Op::carried.
  Reach reach;
  int32_t varying = 0;
  bool mixes_heads = false;
};

/// Makes a program. Equal steps are made once, and constants are worked out.
class Builder {
 public:
  Id constant(double value) { return add({.number = value}); }
  Id apply(Op op, Id a = no_step, Id b = no_step, Id c = no_step);

  /// A step that needs a number too.
  Id apply_with(Op op, double number, Id a) { return add({op, {a, no_step, no_step}, number}); }

  /// Between whole indices, a table is read along a straight line.
  Id lookup(int32_t operand, Per per, Id index = no_step);

  /// 1 where `value` is not 0.
  Id truth(Id value);
  Id both(Id a, Id b) { return apply(Op::multiply, truth(a), truth(b)); }

  /// `value` for visible keys, and `filler` for the others.
  Id masked(Id value, Id visible, double filler);

  const Step& operator[](Id id) const { return steps_[id]; }
  int64_t size() const { return std::ssize(steps_); }

  /// The steps that `result`, `carry`, the checks and the collections need.
  Program finish(Id result, Id visible = no_step, Id carry = no_step) const;

 private:
  Id add(Step step);
  Id shortcut(Op op, Id a, Id b, Id c);
  bool is(Id id, double value) const;
  Reach reach_of(Id visible) const;

  std::vector<Step> steps_;
  std::map<std::tuple<Op, std::array<Id, 3>, uint64_t>, Id> known_;
};

}  // namespace attnlab::formula
