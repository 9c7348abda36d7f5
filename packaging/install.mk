# Installing and packaging, for the Makefile. docs/install.md describes the targets.
PREFIX ?= /usr/local
INSTALLED = $(DESTDIR)$(PREFIX)
ZSH_FUNCTIONS ?= share/zsh/site-functions
MANUAL_FILES = README.md CONTRIBUTING.md LICENSE docs monitoring sql-examples

.PHONY: install uninstall deb test-install

install: $(BUILD)/freshet
	install -D -m 755 $< "$(INSTALLED)/bin/freshet"
	$< manual >$(BUILD)/freshet.1
	install -D -m 644 $(BUILD)/freshet.1 "$(INSTALLED)/share/man/man1/freshet.1"
	$< completion bash >$(BUILD)/freshet.bash
	install -D -m 644 $(BUILD)/freshet.bash "$(INSTALLED)/share/bash-completion/completions/freshet"
	$< completion zsh >$(BUILD)/freshet.zsh
	install -D -m 644 $(BUILD)/freshet.zsh "$(INSTALLED)/$(ZSH_FUNCTIONS)/_freshet"
	rm -rf "$(INSTALLED)/share/doc/freshet"
	install -d "$(INSTALLED)/share/doc/freshet"
	cp -R $(MANUAL_FILES) "$(INSTALLED)/share/doc/freshet"
	chmod -R u=rwX,go=rX "$(INSTALLED)/share/doc/freshet"

uninstall:
	rm -f "$(INSTALLED)/bin/freshet" "$(INSTALLED)/share/man/man1/freshet.1" \
	    "$(INSTALLED)/share/bash-completion/completions/freshet" "$(INSTALLED)/$(ZSH_FUNCTIONS)/_freshet"
	rm -rf "$(INSTALLED)/share/doc/freshet"

deb:
	scripts/install-deps build deb
	rm -rf $(BUILD)/deb $(BUILD)/freshet_*.deb
	@$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr ZSH_FUNCTIONS=share/zsh/vendor-completions
	packaging/make-deb $(BUILD)/deb $(BUILD)

STAGES ?= package demo

test-install: $(if $(filter package,$(STAGES)),deb)
	scripts/install-deps debootstrap
	packaging/try-install $(BUILD) $(STAGES)
