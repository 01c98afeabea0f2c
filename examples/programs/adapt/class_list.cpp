#include "adapt/class_list.hpp"

#include <algorithm>

#include "io/cells.hpp"
#include "io/text.hpp"

namespace kantor::programs {

ClassList ClassList::of(const Names& distinct) {
  ClassList list{.textual = !are_integers(distinct)};
  Integers labels(std::ssize(distinct));
  for (adapt::Label k = 0; const std::string& text : distinct) {
    labels[k] = list.textual ? k : parse_integer(text).value();
    if (list.textual) list.names[k] = text;
    ++k;
  }
  list.labels = adapt::LabelSet(labels);
  return list;
}

Names ClassList::titles() const {
  Names all;
  for (int k = 0; k < labels.size(); ++k)
    all.push_back(names.empty() ? std::to_string(labels[k]) : names.at(labels[k]));
  return all;
}

adapt::Classes ClassList::classes_of(const Names& texts) const {
  std::map<std::string, int> exact;
  std::map<std::string, int> folded;
  for (int k = 0; const std::string& title : titles()) {
    exact[title] = k;
    const auto [place, is_new] = folded.emplace(label_key(title), k++);
    if (!is_new) place->second = -1;
  }
  adapt::Classes classes(std::ssize(texts));
  std::ranges::transform(texts, classes.data(), [&](const std::string& text) {
    if (const auto found = exact.find(text); found != exact.end()) return found->second;
    if (const auto found = folded.find(label_key(text)); found != folded.end())
      return found->second;
    if (textual) {  // An array has 1 and 0 for True and False.
      const auto found = folded.find(text == "1" ? "true" : "false");
      return is_one_of(text, {"0", "1"}) && found != folded.end() ? found->second : -1;
    }
    if (const auto label = parse_integer(text)) return labels.class_of(*label);
    // Beside a word for unknown, numbers keep their spelling, which may be "1.0".
    const auto number = parse_value(text);
    const auto label = number ? exact_integer(number->value) : std::nullopt;
    return label ? labels.class_of(*label) : -1;
  });
  return classes;
}

Names ClassList::texts_of(const Integers& predictions) const {
  Names texts;
  for (const adapt::Label label : predictions)
    texts.push_back(textual ? names.at(label) : std::to_string(label));
  return texts;
}

}  // namespace kantor::programs
