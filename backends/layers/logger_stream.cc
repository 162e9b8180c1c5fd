// Apart from the rest of Logger, so that the drop-in library does not carry iostreams.
#include <ostream>

#include "cltape/logger.h"

namespace cltape {

Logger::Logger(ICL10& next, std::ostream& out)
    : Logger(next, [&out](std::string_view line) { out << line << '\n'
                                                       << std::flush; }) {}

}  // namespace cltape
