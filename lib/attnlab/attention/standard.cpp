#include <ATen/ATen.h>
#include <attnlab/attention/projections.h>
#include <attnlab/attention/stages.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/meter.h>
#include <attnlab/ops/mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace attnlab {
namespace {

/// Projections, heads, score, window, normalizer, dropout, weighted sum, output projection. Vaswani
/// et al. (2017), section 3.2.2; with one head and no projections, the attention of the RNN papers.
class StandardAttention : public Attention {
 public:
  explicit StandardAttention(StandardSettings settings)
      : settings_(std::move(settings)),
        stages_(add_stages()),
        inputs_(*this, settings_),
        outputs_(*this, settings_),
        fused_(stages_),
        padded_(stages_) {}

  Memory remember(const Packed& rows) override {
    Memory memory = inputs_.keys_and_values(rows);
    memory.keys =
        prepare(&Score::prepare_keys, settings_.key_heads(),
                memory.keys.defined() ? stored_keys(memory.keys) : blanks_for(memory.values));
    if (stages_.written != nullptr) memory.numbers = stages_.written->key_numbers(rows.rows);
    return memory;
  }

  Memory remember_own(const Packed& rows, State& state) override {
    Memory memory = remember(rows);
    memory.keys = place(memory.keys, rows.layout, state.step);
    memory.placed = true;
    if (!settings_.value_residual) return memory;
    // Zhou et al. (2025): above the first layer, half of a value is the first layer's.
    if (!state.first_values.defined()) {
      state.first_values = memory.values;
    } else if (state.first_values.sizes() == memory.values.sizes()) {
      memory.values = at::lerp(memory.values, state.first_values, 0.5);
    } else {
      throw InputError("value_residual needs values of one width in all of a side's layers");
    }
    return memory;
  }

  Attended attend(const Packed& queries, const Memory& remembered, State& state) override {
    Memory memory = remembered;
    if (!memory.placed) memory.keys = place(memory.keys, memory.layout, 0);
    const Tensor projected = inputs_.queries(queries.rows);
    const Tensor prepared =
        prepare(&Score::prepare_queries, settings_.heads,
                settings_.score.traits.reads_queries ? projected : blanks_for(queries.rows));
    const StageCall call{
        {queries.layout, memory.layout, settings_.heads, settings_.shape.site == Site::decoder},
        {queries.rows, projected, place(prepared, queries.layout, state.step),
         memory.layout.longest(), memory.numbers},
        memory,
        state,
        in_training(settings_.dropout),
        is_training(),
        state.wants_alignment && !hook};

    if (ops::Meter* meter = ops::Meter::current()) meter->pairs = needs_of(memory);
    std::optional<Mixed> mixed = fused_.run(call, padded_);
    if (!mixed) {
      mixed = padded_.run(call, ops::takes_gpu_form(prepared) && !state.wants_weights &&
                                    fused_.only_shifts_products());
    }
    if (mixed->failed_checks != 0 && is_finite(call)) {
      stages_.written->fail(mixed->failed_checks, place_name());
    }
    Attended attended = outputs_.finish_heads({mixed->sums, mixed->weights}, queries.rows);
    attended.context = outputs_.project(finish(attended.context, queries.rows, state));
    return attended;
  }

  bool has_fused_form() const override { return fused_.is_whole(); }
  bool pads() const override { return false; }
  int64_t window_radius() const override { return fused_.window_radius(); }

 private:
  std::string place_name() const {
    const AttentionShape& shape = settings_.shape;
    if (shape.recurrent) return "the source attention";
    return fmt::format("the {} attention of layer {}", site_name(shape.site), shape.layer);
  }

  ops::PairNeeds needs_of(const Memory& memory) const {
    const int64_t keys = settings_.score.traits.reads_keys ? memory.keys.size(1) : 0;
    const int64_t values = memory.values.size(1);
    const int64_t heads = settings_.heads;
    const bool share_rows = memory.keys.data_ptr() == memory.values.data_ptr();
    const int64_t rows = settings_.kv_rank > 0 ? settings_.kv_rank + settings_.rotary_width
                                               : (share_rows ? 0 : keys) + values;
    const formula::Reach reach = fused_.reach();
    return {.products = (keys * heads / settings_.key_heads()) +
                        (values * heads / settings_.value_heads()) +
                        (settings_.talking_heads ? 2 * heads * heads : 0),
            .kept = rows + (memory.numbers.defined() ? memory.numbers.size(1) : 0),
            .back = std::max<int64_t>(reach.back, 0),
            .ahead = std::max<int64_t>(reach.ahead, 0)};
  }

  template <typename Part>
  Part* add_part(const char* key, const Chosen<Part>& chosen, Stage& stage) {
    stage.traits = chosen.traits;
    if (!chosen.make) return nullptr;
    Part* part = register_module(key, chosen.make()).get();
    const std::string name = chosen.name.empty() ? "" : fmt::format(R"( "{}")", chosen.name);
    stage = {fmt::format("the {}{} in {}", key, name, place_name()), part, chosen.traits,
             part->pair_formula()};
    return part;
  }

  Stages add_stages() {
    Stages stages{settings_};
    stages.score = add_part("score", settings_.score, stages.of_score);
    stages.window = add_part("window", settings_.window, stages.of_window);
    stages.normalizer = add_part("normalizer", settings_.normalizer, stages.of_normalizer);
    stages.positions = add_part("positions", settings_.positions, stages.of_positions);
    Chosen<WrittenFormula> written;
    if (settings_.formula) {
      written.make = [this] {
        return std::make_shared<WrittenFormula>(*settings_.formula, settings_.shape,
                                                settings_.heads, settings_.query_width);
      };
    }
    stages.written = add_part("formula", written, stages.of_written);
    if (settings_.talking_heads) {
      const int64_t heads = settings_.heads;
      const FirstValue first{.deviation = 1 / std::sqrt(static_cast<double>(heads))};
      stages.score_mixing = add_parameter("score_mixing", {heads, heads}, first);
      stages.weight_mixing = add_parameter("weight_mixing", {heads, heads}, first);
    }
    return stages;
  }

  Tensor blanks_for(const Tensor& rows) const {
    return rows.new_zeros({rows.size(0), settings_.heads});
  }

  /// Ainslie et al. (2023): neighbouring heads share one head of keys. It is copied only for a part
  /// that makes something else of it for each head.
  Tensor stored_keys(const Tensor& keys) const {
    const int64_t copies = settings_.key_heads() / settings_.kv_heads;
    if (copies == 1) return keys;
    return keys.unflatten(1, {settings_.kv_heads, 1, -1}).expand({-1, -1, copies, -1}).flatten(1);
  }

  /// A score never meets bfloat16 unless it has a fused form.
  Tensor prepare(Tensor (Score::*step)(const Tensor&), int64_t heads, const Tensor& rows) const {
    const bool narrow = fused_.compares();
    const ops::ModeGuard mode(
        {narrow ? ops::current_mode().precision : ops::Precision::full, ops::current_mode().path});
    const Tensor split = (narrow ? rows : ops::widen(rows)).unflatten(1, {heads, -1});
    const Tensor prepared = stages_.of_score.run([&] { return (stages_.score->*step)(split); });
    if (prepared.is_same(split)) return narrow ? rows : split.flatten(1);
    if (prepared.dim() != 3 || prepared.size(0) != split.size(0) || prepared.size(1) != heads) {
      stages_.of_score.fail(fmt::format(
          "prepare_keys and prepare_queries must return [tokens, heads, any width]: here [{}, {}, "
          "...], and not {}",
          split.size(0), heads, c10::str(prepared.sizes())));
    }
    return prepared.flatten(1);
  }

  /// Positions with no fused form never meet bfloat16 either.
  Tensor place(const Tensor& rows, const Layout& layout, int64_t first) const {
    if (stages_.positions == nullptr) return rows;
    const bool narrow = stages_.of_positions.words || stages_.positions->fused();
    return stages_.of_positions.run(
        [&] { return stages_.positions->place(narrow ? rows : ops::widen(rows), layout, first); });
  }

  /// If not, training has diverged, which is no fault of the formula.
  bool is_finite(const StageCall& call) const {
    std::vector<Tensor> tensors = parameters();
    tensors.insert(tensors.end(), {call.rows.inputs, call.rows.prepared});
    constexpr double largest_entry = 1e15;  // Their products are finite too.
    return std::ranges::all_of(tensors, [](const Tensor& tensor) {
      return (tensor.abs() < largest_entry).all().item<bool>();
    });
  }

  Tensor finish(Tensor sums, const Tensor& inputs, State& state) const {
    for (const Stage* stage : changing_output_) {
      const ops::ModeGuard mode({ops::Precision::full, ops::current_mode().path});
      const Tensor changed = stage->run(
          [&] { return stage->part->before_output(ops::widen(sums), ops::widen(inputs)); });
      sums = stage->fitted(changed, "before_output", sums.sizes()).expand_as(sums);
    }
    if (state.head_to_mask) {
      sums = sums.clone();
      sums.unflatten(1, {settings_.output_heads(), -1}).select(1, *state.head_to_mask).zero_();
      state.head_to_mask.reset();
    }
    return sums;
  }

  std::vector<const Stage*> stages_that_change_output() const {
    std::vector<const Stage*> stages = stages_.all();
    std::erase_if(stages, [](const Stage* stage) { return !stage->traits.changes_output; });
    return stages;
  }

  StandardSettings settings_;
  Stages stages_;
  InputMaps inputs_;
  OutputMaps outputs_;
  FusedStages fused_;
  PaddedStages padded_;
  std::vector<const Stage*> changing_output_ = stages_that_change_output();
};

}  // namespace

std::shared_ptr<Attention> make_standard_attention(const StandardSettings& settings) {
  return std::make_shared<StandardAttention>(settings);
}

}  // namespace attnlab
