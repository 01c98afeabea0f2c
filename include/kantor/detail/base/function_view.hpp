#pragma once

namespace kantor::detail {

/// A view of a callable, to pass one without allocating to a function that is compiled only once.
template <class Signature>
class FunctionView;
template <class Return, class... Arguments>
class FunctionView<Return(Arguments...)> {
 public:
  template <class Function>
  FunctionView(const Function& function)
      : function_(&function), call_([](const void* target, Arguments... arguments) -> Return {
          return (*static_cast<const Function*>(target))(arguments...);
        }) {}

  Return operator()(Arguments... arguments) const { return call_(function_, arguments...); }

 private:
  const void* function_;
  Return (*call_)(const void*, Arguments...);
};

}  // namespace kantor::detail
