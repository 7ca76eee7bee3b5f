// CONTACT's library counts its active threads up under one lock and down under another. A count
// that is lost makes it refuse a later case for want of a licence, and quick solves make that
// likely. So both get the same lock here.
#include <pthread.h>

#include "replacing.hpp"

#define COUNTERS(REPLACED, OTHER) \
  REPLACED(m_caddon_data, lock_contact_problem) REPLACED(m_caddon_data, free_contact_problem)
DECLARE_ORIGINALS(COUNTERS)

namespace {

// std::mutex would need the C++ runtime.
pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;

template <class... Addresses>
void call_alone(Routine routine, Addresses... arguments) {
  pthread_mutex_lock(&counting);
  reinterpret_cast<void (*)(Addresses...)>(routine)(arguments...);
  pthread_mutex_unlock(&counting);
}

}  // namespace

REPLACEMENT(m_caddon_data, lock_contact_problem, void* ire, void* icp, void* ierror) {
  call_alone(ORIGINALS(COUNTERS)[0], ire, icp, ierror);
}

REPLACEMENT(m_caddon_data, free_contact_problem, void* ire, void* icp) {
  call_alone(ORIGINALS(COUNTERS)[1], ire, icp);
}
