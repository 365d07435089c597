package v1beta1

// Hub marks this as the version that the others convert through.
func (*BroadcastJob) Hub() {}

// Hub marks this as the version that the others convert through.
func (*AdvancedCronJob) Hub() {}
