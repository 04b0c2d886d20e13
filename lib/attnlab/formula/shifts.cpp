#include <attnlab/formula/shifts.h>

namespace attnlab::formula {

bool is_shifted_softmax(const Program& program) {
  enum class Kind : uint8_t { free, shifted, other };  // Of the score; the score plus a free step.
  std::vector<Kind> kinds;
  for (const Step& step : program.steps) {
    if (step.op == Op::collect || step.op == Op::carried) return false;
    const auto is = [&](Kind kind, Id id) {
      return (id == no_step ? Kind::free : kinds[id]) == kind;
    };
    const auto [a, b, c] = step.inputs;
    const bool adds = step.op == Op::add || step.op == Op::subtract;
    const bool hides = step.op == Op::where && program.steps[c].op == Op::constant &&
                       program.steps[c].number == -infinite;
    const bool shifts =
        step.op == Op::score || (adds && is(Kind::shifted, a) && is(Kind::free, b)) ||
        ((step.op == Op::add || hides) && is(Kind::free, a) && is(Kind::shifted, b));
    const bool free = is(Kind::free, a) && is(Kind::free, b) && is(Kind::free, c);
    kinds.push_back(shifts ? Kind::shifted : (free ? Kind::free : Kind::other));
  }
  const Step& result = program.steps[program.result];
  return result.op == Op::softmax && kinds[result.inputs[0]] == Kind::shifted;
}

}  // namespace attnlab::formula
