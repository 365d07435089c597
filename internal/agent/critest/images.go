package critest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// AddImage stores an image under exactly this tagged or digested name, and returns its ID.
func (s *Server) AddImage(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if image := s.image(name); image != nil {
		return image.Id
	}
	image := &runtimeapi.Image{Id: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(name))), Size: 1 << 20, RepoTags: []string{name}}
	if strings.Contains(name, "@") {
		image.RepoTags, image.RepoDigests = nil, []string{name}
	}
	s.images = append(s.images, image)
	return image.Id
}

// AddName gives an image a further tag, or a reference by digest.
func (s *Server) AddName(image, name string) {
	s.edit(image, func(image *runtimeapi.Image) {
		if strings.Contains(name, "@") {
			image.RepoDigests = append(image.RepoDigests, name)
		} else {
			image.RepoTags = append(image.RepoTags, name)
		}
	})
}

// Pin marks an image as pinned.
func (s *Server) Pin(image string) {
	s.edit(image, func(image *runtimeapi.Image) { image.Pinned = true })
}

// edit changes a copy, since an answer that is being sent may share the image.
func (s *Server) edit(name string, change func(*runtimeapi.Image)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.image(name)
	image := &runtimeapi.Image{Id: old.Id, Size: old.Size, Pinned: old.Pinned, RepoTags: slices.Clone(old.RepoTags), RepoDigests: slices.Clone(old.RepoDigests)}
	change(image)
	s.images[slices.Index(s.images, old)] = image
}

// HasImage looks for a name or an ID.
func (s *Server) HasImage(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.image(name) != nil
}

func (s *Server) image(name string) *runtimeapi.Image {
	for _, image := range s.images {
		if image.Id == name || slices.Contains(image.RepoTags, name) || slices.Contains(image.RepoDigests, name) {
			return image
		}
	}
	return nil
}

// PullImage implements CRI. Every pull succeeds, unless a hook fails it.
func (s *Server) PullImage(_ context.Context, r *runtimeapi.PullImageRequest) (*runtimeapi.PullImageResponse, error) {
	return &runtimeapi.PullImageResponse{ImageRef: s.AddImage(r.GetImage().GetImage())}, nil
}

// ImageStatus implements CRI.
func (s *Server) ImageStatus(_ context.Context, r *runtimeapi.ImageStatusRequest) (*runtimeapi.ImageStatusResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &runtimeapi.ImageStatusResponse{Image: s.image(r.GetImage().GetImage())}, nil
}

// ListImages implements CRI.
func (s *Server) ListImages(context.Context, *runtimeapi.ListImagesRequest) (*runtimeapi.ListImagesResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &runtimeapi.ListImagesResponse{Images: slices.Clone(s.images)}, nil
}

// RemoveImage implements CRI.
func (s *Server) RemoveImage(_ context.Context, r *runtimeapi.RemoveImageRequest) (*runtimeapi.RemoveImageResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	doomed := s.image(r.GetImage().GetImage())
	s.images = slices.DeleteFunc(s.images, func(image *runtimeapi.Image) bool { return image == doomed })
	return &runtimeapi.RemoveImageResponse{}, nil
}

// ImageFsInfo implements CRI.
func (*Server) ImageFsInfo(context.Context, *runtimeapi.ImageFsInfoRequest) (*runtimeapi.ImageFsInfoResponse, error) {
	return &runtimeapi.ImageFsInfoResponse{}, nil
}
