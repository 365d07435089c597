package v1beta1

// Hub marks this as the version that the others convert through.
func (*NodeImage) Hub() {}

// Hub marks this as the version that the others convert through.
func (*ImagePullJob) Hub() {}

// Hub marks this as the version that the others convert through.
func (*ImageListPullJob) Hub() {}
