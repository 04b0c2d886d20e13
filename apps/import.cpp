#include <attnlab/base/files.h>
#include <attnlab/base/utf8.h>
#include <attnlab/pretrained/importing.h>
#include <fmt/format.h>

#include "command.h"

namespace attnlab::app {
namespace {

class ImportCommand final : public Command {
 public:
  void declare(CLI::App& flags) override {
    flags
        .add_option("model", options_.model,
                    "A folder, or a name on the hub such as google-t5/t5-small")
        ->required()
        ->type_name("MODEL");
    flags.add_option("--out", out_, "The new run's folder")->required()->type_name("RUN_DIR");
    flags.add_option("--prefix", options_.prefix,
                     R"(The task, as in "translate English to German:")");
    flags.add_option("--revision", options_.revision, "On the hub: a branch, a tag or a commit")
        ->type_name("REVISION");
  }

  void run() override {
    if (out_.empty()) throw InputError({"--out"}, "the folder's name is empty");
    if (valid_utf8_length(options_.prefix) < options_.prefix.size()) {
      throw InputError({"--prefix"}, "the text is not UTF-8");
    }
    write_stdout(fmt::format("{}: {} parameters\n", out_, import_model(options_, {out_})));
  }

 private:
  ImportOptions options_;
  std::string out_;
};

const bool import_added = add_command<ImportCommand>("import", "Make a run of a pretrained T5");

}  // namespace
}  // namespace attnlab::app
