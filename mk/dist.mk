VERSION ?= dev

.PHONY: dist push

dist:
	CGO_ENABLED=0 go run ./hack/dist -version "$(VERSION)" $(if $(LOCAL),-local) -windows-base "$(WINDOWS_BASE)"

push:
	$(if $(IMAGE),,$(error Name the target: make push IMAGE=registry.example.com/refit))
	CGO_ENABLED=0 go run ./hack/dist -push "$(IMAGE)"
