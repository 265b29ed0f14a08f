// Linked after the runtime, this makes the hash model the library's model.
extern "C" void InstallHashModel();

__attribute__((constructor)) static void Install() { InstallHashModel(); }
