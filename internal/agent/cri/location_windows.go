package cri

// Endpoints lists where to look.
func (l Location) Endpoints() ([]string, error) {
	var pipe Pipe
	if err := pipe.Set(l.WindowsAddress.String()); err != nil {
		return nil, err
	}
	return []string{pipe.String()}, nil
}
