// Clang's CUDA wrapper includes this cuRAND header, and nvcc does not. cuRAND's
// own headers still find the real one in their directory.
