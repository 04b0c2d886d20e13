#include "command_line.h"

int main(int argc, char** argv) {
  return attnlab::app::run_command_line({argv, static_cast<std::size_t>(argc)});
}
