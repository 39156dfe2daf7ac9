# Writes OUTPUT, a source file that defines source_digest() from the files listed in LIST.
file(STRINGS ${LIST} sources)
foreach(source ${sources})
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#include \"harness/cli/version.h\"\nconst char* samesink::source_digest() { return \"${digest}\"; }\n")
