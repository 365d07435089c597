package handoff

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"time"
)

// DismissalPatience is how long the relay waits for a scanner that has answered to hear "complete".
const DismissalPatience = 2 * time.Minute

const verdictFormat = 1

// Verdict is the relay's termination message. That way the pod needs no token,
// but the message has only 4 KiB, so images are given by their place in the offer.
type Verdict struct {
	Format int `json:"format"`
	// Bits is a hexadecimal number whose bit i is set if image i is condemned.
	Bits string `json:"condemned"`
}

// Relay offers the images to a scanner, and dismisses it once it has answered. An
// answer with any image that was not offered is void: that scanner is not to be trusted.
func Relay(ctx context.Context, over Transport, offer []Image) (Verdict, error) {
	if err := over.prepare(answerChannel); err != nil {
		return Verdict{}, err
	}
	if err := sendImages(ctx, over, offerChannel, offer); err != nil {
		return Verdict{}, err
	}
	answer, err := receiveImages(ctx, over, answerChannel)
	if err != nil {
		return Verdict{}, err
	}
	places := make(map[string]int, len(offer))
	for i, image := range offer {
		places[image.ID] = i
	}
	var bits big.Int
	for _, image := range answer {
		place, offered := places[image.ID]
		if !offered {
			return Verdict{}, fmt.Errorf("the scanner named %.100q, which it was not offered", image.ID)
		}
		bits.SetBit(&bits, place, 1)
	}
	dismissing, cancel := context.WithTimeout(ctx, DismissalPatience)
	defer cancel()
	// A scanner need not listen; its exit code tells whether it ended well.
	if err := over.send(dismissing, doneChannel, []byte(doneMessage)); err != nil && !errors.Is(err, fs.ErrNotExist) && dismissing.Err() == nil {
		return Verdict{}, err
	}
	return Verdict{verdictFormat, bits.Text(16)}, ctx.Err()
}

// Condemned reads a termination message, and returns the IDs that it picks from the offer.
func Condemned(message string, offer []Image) ([]string, error) {
	var verdict Verdict
	var bits big.Int
	err := json.Unmarshal([]byte(message), &verdict)
	if _, isNumber := bits.SetString(verdict.Bits, 16); err != nil || verdict.Format != verdictFormat || !isNumber || bits.Sign() < 0 || bits.BitLen() > len(offer) {
		return nil, fmt.Errorf("the relay's message %.100q is no verdict on %d images", message, len(offer))
	}
	var ids []string
	for i, image := range offer {
		if bits.Bit(i) == 1 {
			ids = append(ids, image.ID)
		}
	}
	return ids, nil
}
