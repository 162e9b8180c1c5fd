#include "engine/compile/instrument/translator.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>

#include "engine/compile/prepare/built_ins.h"
#include "engine/compile/prepare/prepare.h"

namespace cltape::engine {
namespace {

// The heads of the loops that are not known to be short.
llvm::SmallPtrSet<const llvm::BasicBlock*, 8> OpenLoops(llvm::Function& function) {
  constexpr unsigned kShort = 256;
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> heads(llvm::from_range, llvm::make_second_range(back_edges));
  if (heads.empty()) return heads;
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  llvm::AssumptionCache assumptions(function);
  const llvm::TargetLibraryInfoImpl known(function.getParent()->getTargetTriple());
  llvm::TargetLibraryInfo library(known);
  llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const unsigned turns = evolution.getSmallConstantMaxTripCount(loop);
    if (turns != 0 && turns <= kShort) heads.erase(loop->getHeader());
  }
  return heads;
}

// Each after those that lead to it, and a whole loop before its exits. The runtime goes by the order of the sites.
std::vector<llvm::BasicBlock*> InOrderOfRunning(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::vector<llvm::BasicBlock*> order;
  llvm::SmallPtrSet<llvm::BasicBlock*, 32> seen;
  std::vector<std::pair<llvm::BasicBlock*, bool>> open = {{&function.getEntryBlock(), false}};
  while (!open.empty()) {
    const auto [block, is_done] = open.back();
    open.pop_back();
    if (is_done) order.push_back(block);
    if (!seen.insert(block).second) continue;
    open.emplace_back(block, true);
    llvm::SmallVector<llvm::BasicBlock*> next(llvm::successors(block));
    if (loops.isLoopHeader(block)) loops.getLoopFor(block)->getExitBlocks(next);
    for (llvm::BasicBlock* one : next) open.emplace_back(one, false);
  }
  std::ranges::reverse(order);
  return order;
}

void NoteUse(const PointerClasses::Class& use, Variable& variable) {
  variable.read = use.read;
  variable.written = use.written;
  variable.granule = use.granule;
  variable.alignment = use.alignment;
}

// The others would always give up, or take too long to build.
bool MayRunByRows(const Translation& kernel) {
  constexpr size_t kMostInstructions = 1000;
  const auto is_in_the_way = [](const llvm::CallInst* call) {
    const Marker marker = MarkerOf(call);
    return IsBarrier(*call) || marker == Marker::kCollective || marker == Marker::kCount ||
           BuiltInName(*call).starts_with("write_image");
  };
  return kernel.checked.size() == 1 && !kernel.facts.orders && kernel.body.getInstructionCount() <= kMostInstructions &&
         llvm::none_of(AllOf<llvm::CallInst>(kernel.body), is_in_the_way);
}

}  // namespace

Translator::Translator(llvm::Function& source, Translation& kernel, bool tentative)
    : source_(source),
      kernel_(kernel),
      tentative_(tentative),
      layout_(source.getDataLayout()),
      b_(source.getContext()),
      word_(b_.getInt64Ty()),
      pointer_(b_.getPtrTy()) {}

llvm::Function* Translator::Translate(llvm::Function& source, Translation& kernel, bool tentative) {
  Translator translator(source, kernel, tentative);
  translator.MakeFunction();
  &source == &kernel.body ? translator.BindArguments() : translator.BindParameters();
  for (const auto [index, global] : llvm::enumerate(kernel.globals)) {
    const size_t object = kernel.body.arg_size() + index;
    translator.values_[global] = translator.LaunchObject(object, kernel.facts.objects[object].size);
  }
  for (llvm::AllocaInst* variable : AllOf<llvm::AllocaInst>(source))
    translator.values_[variable] = translator.TranslateVariable(*variable);
  translator.ListEscaped();
  if (kernel.for_debugger) translator.ShowLocalVariables();
  translator.TranslateBlocks();
  translator.CloseNodes();
  return translator.function_;
}

void Translator::MakeFunction() {
  const bool is_body = &source_ == &kernel_.body;
  llvm::SmallVector<llvm::Type*> parameters = {pointer_, pointer_};
  llvm::Type* result = is_body ? word_ : b_.getVoidTy();
  if (!is_body) {
    for (const llvm::Argument& parameter : source_.args()) parameters.append(PartTypes(parameter.getType()));
    if (!source_.getReturnType()->isVoidTy())
      result = llvm::StructType::get(b_.getContext(), PartTypes(source_.getReturnType()));
  }
  function_ =
      llvm::Function::Create(llvm::FunctionType::get(result, parameters, false), llvm::Function::InternalLinkage,
                             source_.getName() + ".checked", source_.getParent());
  context_ = function_->getArg(0);
  item_ = function_->getArg(1);
  function_->addDereferenceableParamAttr(0, sizeof(Context));
  function_->addDereferenceableParamAttr(1, sizeof(Item));
  for (const unsigned index : {0, 1})
    function_->addParamAttr(index, llvm::Attribute::getWithAlignment(b_.getContext(), llvm::Align(index == 0 ? 8 : 4)));
  if (kernel_.for_debugger) function_->setSubprogram(source_.getSubprogram());

  b_.SetInsertPoint(NewBlock());
  for (const llvm::BasicBlock& block : source_) starts_[&block] = NewBlock();
  setup_ = b_.CreateBr(starts_[&source_.getEntryBlock()]);
  b_.SetInsertPoint(setup_);
  nowhere_ = LoadFixed(pointer_, context_, offsetof(Context, nowhere));
  local_since_ = b_.CreateAlloca(word_);
  b_.CreateStore(b_.CreateLoad(word_, InContext(offsetof(Context, local_since))), local_since_);
  fuel_ = is_body ? b_.CreateAlloca(word_) : InContext(offsetof(Context, fuel));
  if (is_body) b_.CreateStore(b_.getInt64(kFuel), fuel_);
}

void Translator::BindArguments() {
  llvm::Value* arguments = LoadFixed(pointer_, context_, offsetof(Context, arguments));
  for (const llvm::Argument& argument : source_.args()) {
    const unsigned index = argument.getArgNo();
    values_[&argument] = argument.getType()->isPointerTy() && !IsHandle(argument)
                             ? LaunchObject(index)
                             : AsLoaded(Defined(LoadFixed(TypeOf(argument.getType()),
                                                          LoadFixed(pointer_, arguments, index * sizeof(char*)), 0)),
                                        argument.getType());
  }
}

void Translator::BindParameters() {
  const llvm::SmallVector<llvm::Value*> given(llvm::make_pointer_range(function_->args()));
  llvm::ArrayRef<llvm::Value*> rest = llvm::ArrayRef(given).drop_front(2);
  for (const llvm::Argument& parameter : source_.args()) {
    const size_t count = PartTypes(parameter.getType()).size();
    Tracked tracked = FromParts(rest.take_front(count));
    if (tracked.object != nullptr) tracked.bounds = &bounds_.emplace_back(LoadBounds(tracked.object, false));
    values_[&parameter] = tracked;
    rest = rest.drop_front(count);
  }
}

void Translator::TranslateBlocks() {
  const auto open_loops = OpenLoops(source_);
  for (llvm::BasicBlock* block : InOrderOfRunning(source_)) {
    b_.SetInsertPoint(starts_[block]);
    for (llvm::Instruction& instruction : *block) {
      const llvm::DILocation* location = instruction.getDebugLoc();
      if (kernel_.for_debugger && !isa<llvm::PHINode>(instruction)) ShowVariables(instruction);
      if (location != nullptr && location->getLine() != 0 && !isa<llvm::PHINode>(instruction)) location_ = location;
      if (kernel_.for_debugger) b_.SetCurrentDebugLocation(location_);
      if (instruction.isTerminator() && open_loops.contains(block)) BurnFuel();
      Translate(instruction);
    }
    ends_[block] = b_.GetInsertBlock();
  }
}

void Translator::Translate(llvm::Instruction& instruction) {
  if (instruction.isTerminator()) return TranslateTerminator(instruction);
  if (auto* store = dyn_cast<llvm::StoreInst>(&instruction)) return TranslateStore(*store);
  if (isa<llvm::AllocaInst>(instruction)) return;
  Tracked result;
  if (isa<llvm::PHINode>(instruction)) {
    llvm::SmallVector<llvm::Value*, 4> nodes;
    for (llvm::Type* type : PartTypes(instruction.getType()))
      nodes.push_back(b_.CreatePHI(type, instruction.getNumOperands()));
    result = FromParts(nodes);
  } else if (auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
    result = TranslateLoad(*load);
  } else if (auto* element = dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    result = TranslateElement(*element);
  } else if (auto* call = dyn_cast<llvm::CallInst>(&instruction)) {
    result = TranslateCall(*call);
  } else {
    result = TranslateValue(instruction);
  }
  values_[&instruction] = result;
}

void Translator::TranslateTerminator(llvm::Instruction& instruction) {
  if (isa<llvm::ReturnInst>(instruction))
    return Return(instruction.getNumOperands() != 0 ? Get(instruction.getOperand(0)) : Tracked());
  if (isa<llvm::UnreachableInst>(instruction)) {
    CallHook(offsetof(Hooks, trap), b_.getVoidTy(), {b_.getInt32(NewSite({}))});
    return Return({});
  }
  if (!isa<llvm::BranchInst, llvm::SwitchInst>(instruction)) throw Unsupported("a computed jump");
  llvm::Instruction* jump = instruction.clone();
  jump->dropUnknownNonDebugMetadata();
  jump->setDebugLoc({});
  if (!isa<llvm::BasicBlock>(instruction.getOperand(0))) {
    const Tracked condition = Get(instruction.getOperand(0));
    RequireDefined(condition, Operation::kBranch);
    jump->setOperand(0, condition.value);
  }
  for (unsigned way = 0; way < jump->getNumSuccessors(); ++way)
    jump->setSuccessor(way, starts_[instruction.getSuccessor(way)]);
  b_.Insert(jump);
}

void Translator::CloseNodes() {
  for (const llvm::PHINode* node : AllOf<llvm::PHINode>(source_)) {
    for (unsigned way = 0; way < node->getNumIncomingValues(); ++way) {
      for (const auto [part, value] : llvm::zip(Parts(values_[node]), Parts(Get(node->getIncomingValue(way)))))
        cast<llvm::PHINode>(part)->addIncoming(value, ends_[node->getIncomingBlock(way)]);
    }
  }
}

void Translator::BurnFuel() {
  llvm::Value* left = b_.CreateSub(b_.CreateLoad(word_, fuel_), b_.getInt64(1));
  b_.CreateStore(left, fuel_);
  Unless(b_.CreateIsNotNull(left), [&] {
    llvm::Value* goes_on = CallHook(offsetof(Hooks, refuel), b_.getInt32Ty(), {b_.getInt32(NewSite({}))});
    Unless(b_.CreateIsNotNull(goes_on), [&] {
      b_.CreateStore(b_.getInt64(1), fuel_);
      Return({});
    });
    b_.CreateStore(b_.getInt64(kFuel), fuel_);
  });
}

// A function that is cut short has no result to give.
void Translator::Return(const Tracked& result) {
  if (escaped_ != nullptr) b_.CreateStore(escaped_before_, InContext(offsetof(Context, escaped)));
  llvm::Type* type = function_->getReturnType();
  if (!type->isStructTy()) {
    type->isVoidTy() ? b_.CreateRetVoid() : b_.CreateRet(b_.getInt64(0));
    return;
  }
  const auto parts =
      Parts(result.value != nullptr ? result : Get(llvm::Constant::getNullValue(source_.getReturnType())));
  b_.CreateAggregateRet(parts.data(), parts.size());
}

// The handles of images, samplers and events are words too.
llvm::Type* Translator::TypeOf(llvm::Type* source) const {
  if (source->isVectorTy() && source->isPtrOrPtrVectorTy()) throw Unsupported("a vector of pointers");
  return source->isPointerTy() || source->isTargetExtTy() ? word_ : source;
}

llvm::Type* Translator::StoredTypeOf(llvm::Type* source) const {
  return TypeOf(source) != source ? layout_.getIntPtrType(source->getContext()) : source;
}

llvm::Type* Translator::UnsetTypeOf(llvm::Type* type) const {
  if (type->isAggregateType()) return llvm::Type::getInt1Ty(type->getContext());
  return type->getWithNewType(llvm::Type::getIntNTy(type->getContext(), type->getScalarSizeInBits()));
}

llvm::SmallVector<llvm::Type*, 4> Translator::PartTypes(llvm::Type* source) const {
  llvm::SmallVector<llvm::Type*, 4> types = {TypeOf(source), UnsetTypeOf(TypeOf(source)), word_};
  if (source->isPointerTy()) types.push_back(pointer_);
  return types;
}

llvm::SmallVector<llvm::Value*, 4> Translator::Parts(const Tracked& tracked) {
  llvm::SmallVector<llvm::Value*, 4> parts = {tracked.value, tracked.unset, tracked.origin};
  if (tracked.object != nullptr) parts.push_back(tracked.object);
  return parts;
}

Translator::Tracked Translator::FromParts(llvm::ArrayRef<llvm::Value*> parts) {
  return {parts[0], parts[1], parts[2], parts.size() > 3 ? parts[3] : nullptr};
}

// What LLVM leaves open is 0 here.
Translator::Tracked Translator::Get(llvm::Value* source) {
  if (const auto known = values_.find(source); known != values_.end()) return known->second;
  if (isa<llvm::Function>(source)) throw Unsupported("a pointer to a function");
  auto* constant = cast<llvm::Constant>(source);
  llvm::Type* type = TypeOf(source->getType());
  llvm::Constant* zero = llvm::Constant::getNullValue(type);
  if (type != source->getType() || isa<llvm::UndefValue>(constant)) return AsLoaded(Defined(zero), source->getType());
  return Defined(llvm::Constant::replaceUndefsWith(constant, llvm::Constant::getNullValue(type->getScalarType())));
}

uint32_t Translator::NewSite(Site site) {
  KernelFacts& facts = kernel_.facts;
  const auto number = [&](const llvm::DILocation* location) -> uint32_t {
    if (location == nullptr) return 0;
    const auto [entry, is_new] = kernel_.locations.try_emplace(LocationOf(*location), facts.locations.size());
    if (is_new) facts.locations.push_back(entry->first);
    return entry->second;
  };
  const llvm::DILocation* outermost = location_;
  while (outermost != nullptr && outermost->getInlinedAt() != nullptr) outermost = outermost->getInlinedAt();
  site.location = number(location_);
  site.caller = number(outermost);
  // The sites of one location share a mark. Past the last one, the kernel's head stands in.
  if (site.size != 0) {
    uint32_t& mark = kernel_.marks[site.location];
    if (mark == 0 && facts.marked.size() < cell::kMarks) {
      mark = facts.marked.size();
      facts.marked.push_back(facts.sites.size());
    }
    site.mark = mark;
  }
  facts.sites.push_back(std::move(site));
  return facts.sites.size() - 1;
}

llvm::BasicBlock* Translator::NewBlock() { return llvm::BasicBlock::Create(b_.getContext(), "", function_); }

void Translator::GoOnIf(llvm::Value* usual, llvm::BasicBlock* otherwise) {
  if (usual == b_.getTrue()) return;
  llvm::BasicBlock* next = NewBlock();
  next->moveAfter(b_.GetInsertBlock());
  b_.CreateCondBr(usual, next, otherwise, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
  b_.SetInsertPoint(next);
}

void Translator::Unless(llvm::Value* usual, llvm::function_ref<void()> rare) {
  if (usual == b_.getTrue()) return;
  llvm::BasicBlock* aside = NewBlock();
  GoOnIf(usual, aside);
  llvm::BasicBlock* next = b_.GetInsertBlock();
  b_.SetInsertPoint(aside);
  rare();
  if (b_.GetInsertBlock()->getTerminator() == nullptr) b_.CreateBr(next);
  b_.SetInsertPoint(next);
}

// Of what stays the same while a group runs.
llvm::LoadInst* Translator::LoadFixed(llvm::Type* type, llvm::Value* pointer, size_t offset) {
  llvm::LoadInst* load = b_.CreateAlignedLoad(type, b_.CreatePtrAdd(pointer, b_.getInt64(offset)), llvm::Align(1));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_.getContext(), {}));
  return load;
}

// What is written after it is never reached.
void Translator::GiveUp() {
  CallMarker(b_, Marker::kGiveUp, b_.getVoidTy(), {})->setDoesNotReturn();
  b_.CreateUnreachable();
  b_.SetInsertPoint(NewBlock());
}

llvm::Value* Translator::CallHook(size_t hook, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  if (tentative_) GiveUp();
  llvm::SmallVector<llvm::Value*> all = {context_};
  llvm::SmallVector<llvm::Type*> types;
  llvm::append_range(all, arguments);
  for (const llvm::Value* argument : all) types.push_back(argument->getType());
  // Not as a fixed value, which would take a register for the whole kernel.
  llvm::Value* target = b_.CreateLoad(pointer_, InContext(offsetof(Context, hooks) + hook));
  llvm::CallInst* call = b_.CreateCall(llvm::FunctionType::get(result, types, false), target, all);
  call->setDoesNotThrow();
  BreakIfAsked();
  return call;
}

Bodies Instrument(llvm::Function& body, std::vector<llvm::GlobalVariable*> globals, bool for_debugger,
                  KernelFacts& facts) {
  Translation kernel{facts, PointerClasses(body), for_debugger, body, std::move(globals)};
  facts.locations = {LocationOf(*body.getSubprogram())};
  facts.sites = {{}};
  facts.marked = {0};
  facts.serial = kernel.classes.serial();
  facts.orders = kernel.classes.orders();
  facts.searches = kernel.classes.searches();
  for (const llvm::Argument& argument : body.args())
    NoteUse(kernel.classes.Of(&argument), facts.objects[argument.getArgNo()]);
  for (const auto [index, global] : llvm::enumerate(kernel.globals))
    NoteUse(kernel.classes.Of(global), facts.objects[body.arg_size() + index]);

  std::vector<llvm::Function*> sources;
  for (llvm::Function& function : *body.getParent()) {
    if (IsOwn(&function)) sources.push_back(&function);
  }
  for (llvm::Function* source : CalleesFirst(body))
    kernel.checked[source] = Translator::Translate(*source, kernel, false);
  llvm::Function* tentative =
      !for_debugger && MayRunByRows(kernel) ? Translator::Translate(body, kernel, true) : nullptr;
  for (llvm::Function* source : sources) source->deleteBody();
  return {kernel.checked[&body], tentative};
}

}  // namespace cltape::engine
