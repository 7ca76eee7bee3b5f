#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <unordered_map>
#include <utility>

namespace fftlift {

// Values in order of last use, each with a weight. They hold their own keys: a look-up gives a hash
// and a predicate, so no key is ever copied. Equal values may repeat, at no cost in time.
template <class Value>
class LruCache {
 public:
  std::size_t weight() const { return weight_; }

  Value& insert(std::size_t hash, Value value, std::size_t weight) {
    Place& newest = newest_.try_emplace(hash, entries_.end()).first->second;
    entries_.push_front({std::move(value), hash, weight, entries_.end(), newest});
    if (newest != entries_.end()) newest->newer = entries_.begin();
    newest = entries_.begin();
    weight_ += weight;
    return newest->value;
  }

  // Finding an entry counts as a use of it.
  template <class Matches>
  Value* find(std::size_t hash, Matches matches) {
    const auto found = locate(hash, matches);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return &found->value;
  }

  template <class Matches>
  std::optional<Value> take(std::size_t hash, Matches matches) {
    const auto found = locate(hash, matches);
    if (found == entries_.end()) return std::nullopt;
    return remove(found);
  }

  // Drops the values used longest ago until the rest weigh no more than `limit`.
  template <class Dropped>
  void trim_to(std::size_t limit, Dropped dropped) {
    while (weight_ > limit) dropped(remove(std::prev(entries_.end())));
  }
  void trim_to(std::size_t limit) {
    trim_to(limit, [](const Value&) {});
  }

  LruCache() = default;
  ~LruCache() = default;
  LruCache(const LruCache&) = delete;
  LruCache& operator=(const LruCache&) = delete;

 private:
  struct Entry;
  using Place = typename std::list<Entry>::iterator;
  struct Entry {
    Value value;
    std::size_t hash;
    std::size_t weight;
    Place newer, older;  // These link the entries that have the same hash.
  };

  template <class Matches>
  Place locate(std::size_t hash, Matches matches) {
    const auto newest = newest_.find(hash);
    auto at = newest != newest_.end() ? newest->second : entries_.end();
    while (at != entries_.end() && !matches(at->value)) at = at->older;
    return at;
  }

  Value remove(Place at) {
    if (at->older != entries_.end()) at->older->newer = at->newer;
    if (at->newer != entries_.end()) {
      at->newer->older = at->older;
    } else if (at->older != entries_.end()) {
      newest_[at->hash] = at->older;
    } else {
      newest_.erase(at->hash);
    }
    weight_ -= at->weight;
    Value value = std::move(at->value);
    entries_.erase(at);
    return value;
  }

  std::list<Entry> entries_;
  std::unordered_map<std::size_t, Place> newest_;
  std::size_t weight_ = 0;
};

}  // namespace fftlift
