#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <optional>
#include <unordered_map>
#include <utility>

namespace fftlift {

// Values in order of last use, each with a weight. They hold their own keys: a look-up gives a hash
// and a predicate, so no key is ever copied. Equal values may repeat.
template <class Value>
class LruCache {
 public:
  std::size_t weight() const { return weight_; }

  Value& insert(std::size_t hash, Value value, std::size_t weight) {
    entries_.push_front({std::move(value), hash, weight});
    index_.emplace(hash, entries_.begin());
    weight_ += weight;
    return entries_.front().value;
  }

  // Counts as a use.
  template <class Matches>
  Value* find(std::size_t hash, Matches matches) {
    const auto found = locate(hash, matches);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->value;
  }

  template <class Matches>
  std::optional<Value> take(std::size_t hash, Matches matches) {
    const auto found = locate(hash, matches);
    if (found == index_.end()) return std::nullopt;
    std::optional<Value> value = std::move(found->second->value);
    erase(found);
    return value;
  }

  template <class Matches>
  bool holds_any(Matches matches) const {
    return std::any_of(entries_.begin(), entries_.end(),
                       [&](const Entry& entry) { return matches(entry.value); });
  }

  // Drops the values used longest ago until the rest weigh no more than `limit`.
  void trim_to(std::size_t limit) {
    while (weight_ > limit) {
      const Entry& oldest = entries_.back();
      erase(locate(oldest.hash, [&](const Value& value) { return &value == &oldest.value; }));
    }
  }

 private:
  struct Entry {
    Value value;
    std::size_t hash;
    std::size_t weight;
  };
  using Index = std::unordered_multimap<std::size_t, typename std::list<Entry>::iterator>;

  template <class Matches>
  typename Index::iterator locate(std::size_t hash, Matches matches) {
    for (auto [at, end] = index_.equal_range(hash); at != end; ++at) {
      if (matches(at->second->value)) return at;
    }
    return index_.end();
  }

  void erase(typename Index::iterator at) {
    weight_ -= at->second->weight;
    entries_.erase(at->second);
    index_.erase(at);
  }

  std::list<Entry> entries_;
  Index index_;
  std::size_t weight_ = 0;
};

}  // namespace fftlift
