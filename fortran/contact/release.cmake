# Stops unless FFTLIFT_CONTACT_MODULES is of the one release of CONTACT whose equations the adapter knows.
# Module files do not tell, so this reads the file VERSION of its sources.
set(known_revision 2707)

if(NOT EXISTS "${FFTLIFT_CONTACT_MODULES}/m_scontc.mod")
  message(FATAL_ERROR "fftlift: ${FFTLIFT_CONTACT_MODULES} has no m_scontc.mod. Build CONTACT first, "
    "and set FFTLIFT_CONTACT_MODULES to the folder of its module files.")
endif()
set(version_file "")
foreach(folder "${FFTLIFT_CONTACT_SOURCES}" "${FFTLIFT_CONTACT_MODULES}")
  foreach(place . src .. ../src ../.. ../../src)
    if(folder AND NOT version_file AND EXISTS "${folder}/${place}/VERSION")
      set(version_file "${folder}/${place}/VERSION")
    endif()
  endforeach()
endforeach()
if(NOT version_file)
  message(FATAL_ERROR "fftlift: the release of CONTACT is not known, since its file VERSION is not near "
    "${FFTLIFT_CONTACT_MODULES}. Set FFTLIFT_CONTACT_SOURCES to the folder src from which it was built.")
endif()
file(READ "${version_file}" text)
set(revision "none")
if(text MATCHES "Revision: *([0-9]+)")
  set(revision ${CMAKE_MATCH_1})
endif()
if(NOT revision STREQUAL known_revision)
  message(FATAL_ERROR "fftlift: the adapter knows only revision ${known_revision} of CONTACT (commit d431cdb), "
    "but the revision in ${version_file} is ${revision}. Another may solve other equations.")
endif()
