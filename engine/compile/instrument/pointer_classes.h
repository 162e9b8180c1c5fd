// Which pointers may lead to the same objects, and what is done through them. That tells what an access needs to check,
// and what the runtime needs to track.
#pragma once

#include <llvm/ADT/IntEqClasses.h>

#include "engine/compile/ir.h"

namespace cltape::engine {

// What a load or a store needs of its address.
struct Alignment {
  explicit Alignment(const llvm::Instruction& access);
  explicit Alignment(uint32_t bytes) : own(bytes), whole(bytes) {}

  uint32_t own;       // Clang may know of a greater one, which no device would ask for.
  uint32_t whole;     // That of the vector whose lanes it moves,
  uint32_t skew = 0;  // which begins so many bytes before them.
};

class PointerClasses {
 public:
  struct Class {
    // Where its objects are, with constant memory counted as global; none if it has several kinds, or no object.
    std::optional<Space> space() const;
    void Add(const Class& other);

    uint32_t spaces = 0;  // A bit for each.
    uint32_t granule = kLargestValue;
    uint32_t alignment = 1;
    bool read = false;
    bool written = false;
    bool loaded = false;  // With no atomic.
    bool atomic = false;
    bool lost = false;  // Some of its pointers come from memory or from integers.
  };

  explicit PointerClasses(llvm::Function& body);

  Class Of(const llvm::Value* pointer) const;

  // As in KernelFacts.
  bool serial() const { return serial_; }
  bool orders() const { return orders_; }
  bool searches() const { return searches_; }

 private:
  struct Access {
    unsigned pointer;
    Class does;
  };

  unsigned Node(const llvm::Value* pointer);
  void Join(const llvm::Value* one, const llvm::Value* other);
  void Note(const llvm::Value* pointer, Class does) { accesses_.push_back({Node(pointer), does}); }
  void Visit(const llvm::Instruction& instruction);
  void VisitCall(const llvm::CallInst& call);
  void JoinLostPointers();

  llvm::DenseMap<const llvm::Value*, unsigned> nodes_;  // A function stands for what it returns.
  llvm::IntEqClasses sets_;
  std::vector<Access> accesses_;
  std::vector<const llvm::Value*> lost_;
  std::vector<const llvm::Value*> escaped_;
  std::vector<const llvm::Value*> ordered_;  // The pointers of atomics whose order shows, in results or in findings.
  std::vector<Class> classes_;
  bool serial_ = false;
  bool orders_ = false;
  bool searches_ = false;
};

}  // namespace cltape::engine
