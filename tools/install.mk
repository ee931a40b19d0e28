# The library for stock Lua, the generated manual, and install, uninstall and dist.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LUA_LIBDIR ?= $(PREFIX)/lib/lua/5.4
LUA_SHAREDIR ?= $(PREFIX)/share/lua/5.4
DATADIR ?= $(PREFIX)/share
# The executable looks for the MPI module here, and beside itself.
MPIDIR ?= $(PREFIX)/lib/ermine

VERSION = $(shell sed -n 's/^local VERSION = "\(.*\)"/\1/p' lua/ermine/cli/init.lua)
DIST_PACKAGES := $(BUILD_PACKAGES) $(MPI_PACKAGES) dpkg-dev
DIST_FILES = Makefile $(wildcard *.md *.rockspec LICENSE* .clang-* .lua* .gitignore) .ci \
             data docs lua scripts src tests tools
LIBRARY := $(BUILD)/core.so $(BUILD)/embedded.so
MANUAL := $(BUILD)/reference.md $(BUILD)/annotations.lua

.PHONY: library manual gallery install uninstall dist tarball deb
library: $(LIBRARY)
manual: $(MANUAL)

# A module takes Lua from the program that loads it, and has no use for readline.
$(BUILD)/core.so: $(filter-out $(BUILD)/src/host/%,$(OBJECTS))
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -o $@ $^ $(filter-out -llua% -lreadline,$(LDLIBS))

$(BUILD)/embedded.so: $(BUILD)/src/host/embedded.o
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/reference.md: tools/reference.lua
$(BUILD)/annotations.lua: tools/annotations.lua
$(MANUAL): $(BUILD)/ermine
	$(BUILD)/ermine $(filter tools/%,$^) > $@.new && mv -f $@.new $@

gallery: all
	@tools/packages install imagemagick
	tools/make-gallery $(BUILD)/ermine $(BUILD)/gallery

install: all $(LIBRARY) $(MANUAL)
	install -D $(BUILD)/ermine "$(DESTDIR)$(BINDIR)/ermine"
	install -D -m 644 -t "$(DESTDIR)$(LUA_LIBDIR)/ermine" $(LIBRARY)
	$(if $(MPI_MODULE),install -D -m 644 -t "$(DESTDIR)$(MPIDIR)" $(MPI_MODULE))
	@for folder in $$(cd lua && find ermine -type d); do \
	    install -D -m 644 -t "$(DESTDIR)$(LUA_SHAREDIR)/$$folder" lua/$$folder/*.lua || exit; done
	install -D -m 644 $(BUILD)/annotations.lua "$(DESTDIR)$(DATADIR)/ermine/annotations/ermine.lua"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/ermine/scripts" scripts/*.lua
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/ermine/scripts/lessons" scripts/lessons/*.lua
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/doc/ermine" docs/*.md $(BUILD)/reference.md
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/doc/ermine/gallery" docs/gallery/*.png
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" docs/ermine.1
	install -D -m 644 tools/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/ermine"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/ermine" "$(DESTDIR)$(DATADIR)/man/man1/ermine.1" \
	    "$(DESTDIR)$(DATADIR)/bash-completion/completions/ermine"
	rm -rf "$(DESTDIR)$(LUA_LIBDIR)/ermine" "$(DESTDIR)$(LUA_SHAREDIR)/ermine" \
	    "$(DESTDIR)$(PREFIX)/lib/ermine" "$(DESTDIR)$(DATADIR)/ermine" "$(DESTDIR)$(DATADIR)/doc/ermine"

dist: tarball deb

tarball:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/ermine-$(VERSION).tar.gz --sort name --owner 0 --group 0 \
	    --exclude __pycache__ --transform 's,^,ermine-$(VERSION)/,' $(DIST_FILES)

deb:
	@tools/packages install $(DIST_PACKAGES)
	rm -rf $(BUILD)/package
	@$(MAKE) install DESTDIR=$(BUILD)/package/debian/ermine PREFIX=/usr
	tools/make-deb $(BUILD)/package $(VERSION)
