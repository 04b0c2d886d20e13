#include <attnlab/attention/sites.h>
#include <attnlab/models/model.h>
#include <attnlab/models/rnn_settings.h>
#include <fmt/format.h>

#include <algorithm>

namespace attnlab {
namespace {

using Wiring = RnnSettings::Wiring;
using FirstState = RnnSettings::FirstState;
using Summary = RnnSettings::Summary;

void read_rnn_sizes(config::Section model, RnnSettings& settings) {
  settings.make_cell = cells().at(model.name(
      "cell", "gru", cells().names(),
      "The recurrent cell. In bahdanau_gru the reset gate acts before the state's matrix"));
  settings.encoder_norm = model.flag("layer_norm", false, "Normalise each cell's products");
  settings.decoder_norm =
      model.optional_flag("decoder_layer_norm", "Overrides `layer_norm` in the decoder")
          .value_or(settings.encoder_norm);
  settings.bias = read_hidden_bias(model);
  settings.depth = read_depth(model, 1);
  const int64_t embedding = model.integer("d_embed", 256, width_range, "The embeddings' width");
  settings.embeddings = read_embedding_settings(model, {.width = embedding, .output_bias = true});
  settings.width = model.integer("d_hidden", 256, width_range, "The width of the decoder's state");
  settings.bidirectional = model.flag("bidirectional", true, "Encode in both directions");
  settings.encoder_width = model.integer(
      "d_encoder", settings.bidirectional ? (settings.width + 1) / 2 : settings.width, width_range,
      "The encoder's width in each direction; by default the directions add up to d_hidden");
  settings.reverse_source = model.flag("reverse_source", false, "Read the source backwards");
}

void read_rnn_context(config::Section model, RnnSettings& settings) {
  config::Section site = site_section(model.section("attention"), Site::source);
  settings.attention = read_attention_settings(
      site, {Site::source, settings.width, settings.annotation_width(), true});
  if (!settings.attention) {
    settings.fixed_context =
        site.choice("fixed_vector", true, {{"every_step", true}, {"first_state", false}},
                    "Without attention: the source's summary is the context at every step "
                    "(Bahdanau), or the source only gives the first state (Sutskever)");
  }
  if (!settings.attention && !settings.fixed_context) return;

  settings.wiring = model.choice("wiring", Wiring::luong,
                                 {{"luong", Wiring::luong},
                                  {"bahdanau", Wiring::bahdanau},
                                  {"conditional", Wiring::conditional}},
                                 "In a decoder's step, attention comes after the cell (luong), "
                                 "before it (bahdanau), or between two cells (conditional)");
  if (settings.wiring == Wiring::luong) {
    settings.input_feeding =
        model.flag("input_feeding", true, "Give each step the previous step's readout");
  }
}

void read_rnn_first_state(config::Section model, RnnSettings& settings) {
  settings.first_state = model.choice(
      "first_state", FirstState::bridge,
      {{"bridge", FirstState::bridge}, {"copy", FirstState::copy}, {"zeros", FirstState::zeros}},
      "The decoder's first state is tanh(W summary) with bridge, and the encoder's last state with "
      "copy");
  model.require(settings.first_state != FirstState::zeros || settings.context_width() > 0,
                "first_state", "with zeros and no context, the decoder would never see the source");
  model.require(
      settings.first_state != FirstState::copy ||
          (settings.annotation_width() == settings.width &&
           settings.depth.encoder == settings.depth.decoder),
      "first_state",
      fmt::format("copy needs equal sides, but the encoder has {} x {} and the decoder {} x {}",
                  settings.depth.encoder, settings.annotation_width(), settings.depth.decoder,
                  settings.width));
  if (settings.first_state != FirstState::bridge && !settings.fixed_context) return;

  settings.summary =
      model.choice("summary", Summary::last,
                   {{"last", Summary::last},
                    {"backward", Summary::backward},
                    {"mean", Summary::mean},
                    {"dropped_mean", Summary::dropped_mean}},
                   "The source as one vector: each direction's last state, only the backward "
                   "direction's, or the mean over the tokens. Dropout acts on that vector, except "
                   "with dropped_mean, where it acts on the tokens before the mean");
  model.require(settings.summary != Summary::backward || settings.bidirectional, "summary",
                "backward needs a bidirectional encoder");
}

void read_rnn_readout(config::Section model, RnnSettings& settings) {
  using Readout = RnnSettings::Readout;
  settings.readout =
      model.choice("readout", Readout::tanh,
                   {{"tanh", Readout::tanh}, {"maxout", Readout::maxout}, {"none", Readout::none}},
                   "The layer before the output; with none, the output reads the decoder's state");
  settings.readout_width = settings.readout == Readout::none
                               ? settings.width
                               : model.integer("d_readout", settings.embeddings.width, width_range,
                                               "The readout's width; by default d_embed");
  if (settings.wiring == Wiring::bahdanau && settings.readout != Readout::none) {
    settings.readout_reads_previous =
        model.choice("readout_state", false, {{"current", false}, {"previous", true}},
                     "The state that the readout reads. The paper's main text has the current one, "
                     "and its appendix and code the previous one");
  }
  model.require(settings.readout != Readout::none || settings.wiring != Wiring::luong ||
                    settings.context_width() == 0,
                "readout",
                "under Luong's wiring the context enters through the readout, so it needs one");
  settings.output_rank = model
                             .optional_integer("output_rank", width_range,
                                               "Factors the output layer through this width")
                             .value_or(0);
  model.require(
      !ties_output(settings.embeddings.tying) ||
          settings.feature_width() == settings.embeddings.width,
      "tie_embeddings",
      fmt::format("tied embeddings of width {} cannot read features of width {}; make the widths "
                  "equal, or set tie_embeddings: none",
                  settings.embeddings.width, settings.feature_width()));
}

void read_rnn_dropout(config::Section model, RnnSettings& settings) {
  struct Place {
    const char* key;
    double* value;
    const char* help;
  };
  std::vector<Place> places{
      {"embedding_dropout", &settings.source_dropout, "Overrides `dropout` on embeddings"},
      {"output_dropout", &settings.output_dropout, "Overrides `dropout` on the readout"}};
  if (settings.context_width() > 0 || settings.first_state == FirstState::bridge) {
    places.push_back({"context_dropout", &settings.context_dropout,
                      "Overrides `dropout` on the encoder's output"});
  }
  if (settings.depth.encoder > 1 || settings.depth.decoder > 1) {
    places.push_back(
        {"layer_dropout", &settings.layer_dropout, "Overrides `dropout` between stacked layers"});
  }
  const bool each_given =
      std::ranges::all_of(places, [&](const Place& place) { return model.has(place.key); });
  const double all = each_given ? 0
                                : model.number("dropout", 0.2, config::fraction,
                                               "Dropout on embeddings, between layers, on the "
                                               "encoder's output and on the readout");
  for (const Place& place : places) {
    *place.value = model.optional_number(place.key, config::fraction, place.help).value_or(all);
  }
  settings.target_dropout =
      model
          .optional_number("target_embedding_dropout", config::fraction,
                           "Overrides `dropout` and `embedding_dropout` on the target's embeddings")
          .value_or(settings.source_dropout);
  if (settings.input_feeding && settings.output_dropout > 0 &&
      model.choice("output_dropout_on", false, {{"both", false}, {"feed", true}},
                   "The readout goes to the output layer and to the next step. Dropout acts on "
                   "both, or with feed only on the second")) {
    std::swap(settings.feed_dropout, settings.output_dropout);
  }
}

}  // namespace

RnnSettings read_rnn_settings(const config::Section& model) {
  RnnSettings settings;
  read_rnn_sizes(model, settings);
  read_rnn_context(model, settings);
  settings.copies = settings.attention && read_copy(model);
  read_rnn_first_state(model, settings);
  read_rnn_readout(model, settings);
  read_rnn_dropout(model, settings);
  return settings;
}

}  // namespace attnlab
