#pragma once

#include <boost/version.hpp>

// Boost.Process offers vfork only under the POSIX versions that listed it; glibc always has it.
#define BOOST_POSIX_HAS_VFORK 1

// Boost.Process's single headers lean on these without including them.
#include <algorithm>
#include <array>
#include <functional>
#include <vector>

// Version 1 is the one that every supported Boost has. It moved to a folder of its own in 1.86.
// clang-format off
#if BOOST_VERSION >= 108600
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/group.hpp>
#include <boost/process/v1/posix.hpp>
#else
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/group.hpp>
#include <boost/process/posix.hpp>
#endif
// clang-format on

#include "adapters/os/spawn.h"

namespace samesink {

#if BOOST_VERSION >= 108600
namespace bp = boost::process::v1;
#else
namespace bp = boost::process;
#endif

/// As `spawn`, with Boost.Process as the child's owner. For this folder only: the headers are slow to compile.
[[nodiscard]] bp::child launch(const SpawnOptions& options);

}  // namespace samesink
