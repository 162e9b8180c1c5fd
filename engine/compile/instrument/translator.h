// Writes a function anew, with the checks. Beside each value it computes the unset bits and their origin, and a
// pointer becomes an object and an offset.
#pragma once

#include <deque>

#include "cltape/internal/color.h"
#include "engine/compile/instrument/pointer_classes.h"

namespace cltape::engine {

// What the functions of one kernel share.
struct Translation {
  KernelFacts& facts;
  const PointerClasses classes;
  const bool for_debugger;
  llvm::Function& body;
  std::vector<llvm::GlobalVariable*> globals;
  std::map<const llvm::Function*, llvm::Function*> checked = {};
  std::map<Location, uint32_t> locations = {};
  std::map<uint32_t, uint32_t> marks = {};  // By location.
  uint32_t long_checks = 0;                 // See SpendOnLongCheck().
};

// A checked function takes the Context and the Item first. The kernel's body takes nothing else, and returns 0.
class Translator {
 public:
  // Its callees must have had their turn. *Tentative* code never calls the runtime to deal with an access or a fault:
  // it gives up. So it loads nothing that is undefined, and most of its unset bits are constants.
  static llvm::Function* Translate(llvm::Function& source, Translation& kernel, bool tentative);

 private:
  // The members of an Object.
  struct Bounds {
    llvm::Value* base;
    llvm::Value* size;
    llvm::Value* plain_size;
    llvm::Value* unset;
    llvm::Value* cells;
  };

  struct Tracked {
    llvm::Value* value = nullptr;  // Of a pointer, the offset.
    llvm::Value* unset = nullptr;
    llvm::Value* origin = nullptr;
    llvm::Value* object = nullptr;   // Of a pointer.
    const Bounds* bounds = nullptr;  // If they are at hand since the function's start.
  };

  // A load or a store.
  struct Access {
    Tracked pointer;
    Bounds bounds;
    llvm::Type* type;
    uint64_t size;
    Alignment alignment;
    uint32_t granule;
    uint32_t site;
    std::optional<Space> space;  // None if the runtime must see to it in any case.
    bool has_cells = false;      // Of global memory: the kernel may write there.
  };
  class Cells;

  Translator(llvm::Function& source, Translation& kernel, bool tentative);

  // translator.cc: the function's frame and its control flow.
  void MakeFunction();
  void BindArguments();
  void BindParameters();
  void TranslateBlocks();
  void Translate(llvm::Instruction& instruction);
  void TranslateTerminator(llvm::Instruction& instruction);
  void CloseNodes();
  void BurnFuel();
  void Return(const Tracked& result);
  llvm::Type* TypeOf(llvm::Type* source) const;
  llvm::Type* StoredTypeOf(llvm::Type* source) const;
  llvm::Type* UnsetTypeOf(llvm::Type* type) const;
  llvm::SmallVector<llvm::Type*, 4> PartTypes(llvm::Type* source) const;
  static llvm::SmallVector<llvm::Value*, 4> Parts(const Tracked& tracked);
  static Tracked FromParts(llvm::ArrayRef<llvm::Value*> parts);
  Tracked Get(llvm::Value* source);
  uint32_t NewSite(Site site);
  llvm::BasicBlock* NewBlock();
  void GoOnIf(llvm::Value* usual, llvm::BasicBlock* otherwise);
  void Unless(llvm::Value* usual, llvm::function_ref<void()> rare);
  llvm::Value* InContext(size_t offset) { return b_.CreatePtrAdd(context_, b_.getInt64(offset)); }
  llvm::LoadInst* LoadFixed(llvm::Type* type, llvm::Value* pointer, size_t offset);
  void GiveUp();
  llvm::Value* CallHook(size_t hook, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);

  // values.cc: how undefined bits spread.
  Tracked Defined(llvm::Value* value);
  static bool IsDefined(const Tracked& tracked);
  llvm::Value* AnyUnset(const Tracked& tracked);
  llvm::Value* OriginIfUnset(const Tracked& tracked);
  llvm::Value* OriginOf(llvm::ArrayRef<Tracked> operands, bool computed);
  llvm::Value* OriginAtRead(llvm::Value* origin, uint32_t site);
  llvm::Value* Either(llvm::Value* one, llvm::Value* other);
  llvm::Value* Spread(const Tracked& operand, llvm::Type* result);
  Tracked ByLane(llvm::Value* result, llvm::ArrayRef<Tracked> operands);
  void RequireDefined(const Tracked& tracked, Operation use);
  llvm::Value* Compute(const llvm::Instruction& source, llvm::ArrayRef<llvm::Value*> operands);
  Tracked TranslateValue(llvm::Instruction& instruction);
  Tracked TranslateBinary(llvm::BinaryOperator& instruction, Tracked left, Tracked right);
  Tracked TranslateCast(llvm::CastInst& instruction, const Tracked& operand);
  Tracked TranslateSelect(const Tracked& condition, const Tracked& one, const Tracked& other);

  // memory.cc
  Tracked PointerTo(llvm::Value* object, std::optional<uint64_t> size = {});
  Tracked LaunchObject(size_t index, std::optional<uint64_t> size = {});
  Bounds LoadBounds(llvm::Value* object, bool fixed);
  llvm::Value* AddressOf(const Tracked& pointer);
  Tracked AsStored(Tracked tracked);
  Tracked Resized(Tracked bits, llvm::Type* type);
  Tracked AsLoaded(Tracked bits, llvm::Type* source);
  Tracked TranslateVariable(llvm::AllocaInst& variable);
  void UnsetVariable(const llvm::CallInst& marker);
  void ListEscaped();
  Tracked TranslateElement(llvm::GetElementPtrInst& element);
  Access AccessOf(llvm::Instruction& instruction);
  void PlaceInLine(Access& access, Space space);
  bool HasPlainLocalCells() const { return !kernel_.facts.orders && !kernel_.facts.has_sub_group_barriers; }
  bool SpendOnLongCheck();
  llvm::Value* IsPlain(const Access& access, llvm::Value* size);
  llvm::Value* CheckedOffset(const Tracked& pointer);
  llvm::Value* LoadAt(llvm::Type* type, llvm::Value* base, const Access& access);
  void StoreAt(llvm::Value* value, llvm::Value* base, const Access& access);
  llvm::Value* SlotsOf(const Access& access, unsigned& count);
  llvm::Value* PrivateOrigin(const Access& access, llvm::Value* unset);
  void PassValue(const Tracked& tracked);
  Tracked TakeValue(llvm::Type* type, llvm::Value* origin);
  Tracked LoadInLine(const Access& access, llvm::BasicBlock* otherwise);
  void StoreInLine(const Access& access, const Tracked& value, llvm::BasicBlock* otherwise);
  Tracked InLineOrNot(bool tries_in_line, llvm::function_ref<Tracked(llvm::BasicBlock*)> in_line,
                      llvm::function_ref<Tracked()> in_runtime);
  Tracked TranslateLoad(llvm::LoadInst& load);
  void TranslateStore(llvm::StoreInst& store);

  // cells.cc
  llvm::Value* StampOf(llvm::Value* of_group, size_t member_of_item);
  uint64_t MarkOf(const Access& access) const;
  void ClaimLocalCells(const Access& access, uint64_t use, llvm::Value* usual, llvm::BasicBlock* otherwise);
  void ClaimGlobalCells(const Access& access, uint64_t use, llvm::Value* usual, llvm::BasicBlock* otherwise);
  Tracked TranslateAtomic(llvm::CallInst& call);

  // images.cc
  Tracked UseImage(llvm::CallInst& call);
  Tracked AskImage(llvm::CallInst& call);
  llvm::Value* ReadPixel(llvm::Value* image, llvm::Value* at, unsigned axes, llvm::Value* settings,
                         internal::ColorKind kind, llvm::BasicBlock* otherwise);

  // calls.cc
  [[noreturn]] static void Lack(const llvm::CallInst& call);
  Tracked TranslateCall(llvm::CallInst& call);
  Tracked TranslateMarker(llvm::CallInst& call);
  Tracked CallOwn(llvm::CallInst& call);
  Tracked CallPure(llvm::CallInst& call);
  Tracked AskGeometry(llvm::CallInst& call);
  Tracked Print(llvm::CallInst& call);
  Tracked CopyAsync(llvm::CallInst& call);
  Tracked AskSpace(llvm::CallInst& call);

  // waits.cc: where a work-item stops for others.
  void Barrier(llvm::CallInst& call);
  Tracked Collect(llvm::CallInst& call);
  void Suspend(Site site);

  // debugger.cc
  void ShowVariables(llvm::Instruction& instruction);
  void ShowLocalVariables();
  llvm::AllocaInst* Declare(llvm::DILocalVariable* variable, const llvm::DILocation* scope, bool by_address);
  void MarkLine();
  void BreakIfAsked();

  llvm::Function& source_;
  Translation& kernel_;
  const bool tentative_;
  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> b_;
  llvm::Type* const word_;
  llvm::Type* const pointer_;
  llvm::Function* function_ = nullptr;
  llvm::Instruction* setup_ = nullptr;  // What goes before it runs once, at the start.
  const llvm::DILocation* location_ = nullptr;
  llvm::Value* context_ = nullptr;
  llvm::Value* item_ = nullptr;
  llvm::Value* nowhere_ = nullptr;
  llvm::Value* fuel_ = nullptr;
  llvm::Value* local_since_ = nullptr;  // A variable, with a copy of that member of Context.
  llvm::Value* escaped_before_ = nullptr;
  llvm::Value* escaped_ = nullptr;  // With this function's own; null if it has none.
  llvm::DenseMap<const llvm::Value*, Tracked> values_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*> starts_;
  llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*> ends_;
  std::deque<Bounds> bounds_;
  std::map<std::pair<const llvm::DINode*, const llvm::DILocation*>, llvm::AllocaInst*> shown_;
};

struct Bodies {
  llvm::Function* checked;
  llvm::Function* tentative;  // Null unless the kernel may run by rows.
};

// Replaces the kernel's functions with checked ones.
Bodies Instrument(llvm::Function& body, std::vector<llvm::GlobalVariable*> globals, bool for_debugger,
                  KernelFacts& facts);

}  // namespace cltape::engine
