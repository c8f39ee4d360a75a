#include "binding/library.h"
#include "binding/values.h"

namespace wgk::web {
namespace {

std::optional<Int> optional_integer(const val& number) {
  return number.isUndefined() ? std::nullopt : std::optional(integer_of(number));
}

std::vector<Int> integers_of(const val& numbers) {
  const std::vector<double> reals = emscripten::convertJSArrayToNumberVector<double>(numbers);
  return {reals.begin(), reals.end()};
}

}  // namespace

Library::Id Library::open_generator(Id model, const val& context) {
  generators_.try_emplace(++last_model_, *models_.at(model), optional_integer(context));
  return last_model_;
}

void Library::close_generator(Id generator) { generators_.erase(generator); }

val Library::conversation(Id generator) {
  const generate::Conversation& conversation = generators_.at(generator);
  val state = val::object();
  state.set("tokens", to_js(conversation.tokens()));
  state.set("context", static_cast<double>(conversation.context()));
  return state;
}

void Library::start_reply(Id generator, const val& prompt, const val& sampling) {
  generators_.at(generator).start(
      integers_of(prompt), {.max_tokens = optional_integer(sampling["maxTokens"]),
                            .stop = integers_of(sampling["stop"]),
                            .temperature = sampling["temperature"].as<double>(),
                            .top_k = integer_of(sampling["topK"]),
                            .top_p = sampling["topP"].as<double>(),
                            .seed = static_cast<std::uint64_t>(integer_of(sampling["seed"]))});
}

val Library::advance_reply(Id generator, const val& read) {
  generate::Conversation& conversation = generators_.at(generator);
  if (!read.isUndefined()) conversation.accept(array_of(read));
  if (conversation.must_compute()) {
    const Value drawn = conversation.compute();
    return drawn ? keep(drawn) : val::null();
  }
  const std::optional<Int> token = conversation.take();
  return token ? val(static_cast<double>(*token)) : val::undefined();
}

void Library::rewind(Id generator, double length) {
  generators_.at(generator).rewind(static_cast<Int>(length));
}

}  // namespace wgk::web
