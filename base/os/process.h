// This process: who it is, its environment, and how it ends.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace cltape {

using ProcessId = int;

ProcessId ThisProcessId();
ProcessId ParentProcessId();

// The name under which it was started, without the folder.
std::string ProgramName();
std::filesystem::path ExecutablePath();

// Whether a debugger or another tracer has attached to it.
bool IsTraced();

// `otherwise` if it is unset or empty, or if the process has raised privileges: a variable could load any library.
std::string GetVariable(const std::string& name, const std::string& otherwise = "");

// An empty value unsets it.
void SetVariable(const std::string& name, const std::string& value);

// As std::atexit, but the handler is told the exit status.
void CallAtExit(std::function<void(int status)> handler);

// For an exit handler: flushes the streams and ends the process, with another status than exit() was given.
[[noreturn]] void ExitInsteadWith(int status);

}  // namespace cltape
