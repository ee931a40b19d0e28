rockspec_format = "3.0"
package = "ermine"
version = "0.1.0-1"
source = { url = "ermine-0.1.0.tar.gz" } -- from `make dist`; `luarocks make` builds the checkout instead
description = { summary = "A numerical workbench: how many samples does a method need, and does theory agree?" }
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "make",
  build_variables = { CFLAGS = "$(CFLAGS)" },
  install_variables = {
    CFLAGS = "$(CFLAGS)",
    PREFIX = "$(PREFIX)",
    BINDIR = "$(BINDIR)",
    MPIDIR = "$(BINDIR)",
    LUA_LIBDIR = "$(LIBDIR)",
    LUA_SHAREDIR = "$(LUADIR)",
  },
}
