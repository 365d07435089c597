// Package handoff is Eraser's protocol between a scanner and whoever removes
// images, and the relay that speaks Refit's side of it inside the scanner's pod.
package handoff

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// The three channels, each of which carries one message.
const (
	offerChannel  = "collectScan"
	answerChannel = "scanErase"
	doneChannel   = "eraseCompleteScan"
)

// LinuxDirectory holds the channels.
const LinuxDirectory = "/run/eraser.sh/shared-data"

const (
	doneMessage = "complete"
	maxMessage  = 4 << 20
	pollPeriod  = 100 * time.Millisecond
)

// Image is an entry of the offer or of the answer.
type Image struct {
	ID      string   `json:"image_id"`
	Names   []string `json:"names,omitempty"`
	Digests []string `json:"digests,omitempty"`
}

// Transport carries the messages. Each channel is made by one side, and making one that exists is an error.
type Transport interface {
	// prepare makes those of the channels to be read that their reader makes.
	prepare(receives ...string) error
	send(ctx context.Context, channel string, message []byte) error
	receive(ctx context.Context, channel string) ([]byte, error)
}

// Scan is a scanner's side: it gets the offer, answers with what judge condemns, and waits to be dismissed.
func Scan(ctx context.Context, over Transport, judge func([]Image) ([]Image, error)) error {
	if err := over.prepare(offerChannel, doneChannel); err != nil {
		return err
	}
	offer, err := receiveImages(ctx, over, offerChannel)
	if err != nil {
		return err
	}
	condemned, err := judge(offer)
	if err != nil {
		return err
	}
	if err := sendImages(ctx, over, answerChannel, condemned); err != nil {
		return err
	}
	done, err := over.receive(ctx, doneChannel)
	if err == nil && string(done) != doneMessage {
		return fmt.Errorf("%s said %.40q instead of %q", doneChannel, done, doneMessage)
	}
	return err
}

func sendImages(ctx context.Context, over Transport, channel string, images []Image) error {
	message, err := json.Marshal(append([]Image{}, images...))
	if err != nil {
		return err
	}
	return over.send(ctx, channel, message)
}

func receiveImages(ctx context.Context, over Transport, channel string) ([]Image, error) {
	message, err := over.receive(ctx, channel)
	if err != nil {
		return nil, err
	}
	var images []Image
	if err := json.Unmarshal(message, &images); err != nil {
		return nil, fmt.Errorf("the message on %s is no list of images: %w", channel, err)
	}
	return images, nil
}

func readMessage(from io.ReadCloser) ([]byte, error) {
	message, err := io.ReadAll(io.LimitReader(from, maxMessage+1))
	if len(message) > maxMessage {
		err = fmt.Errorf("the message is longer than %d MiB", maxMessage>>20)
	}
	return message, errors.Join(err, from.Close())
}

func writeMessage(to io.WriteCloser, message []byte) error {
	_, err := to.Write(message)
	return errors.Join(err, to.Close())
}

// blocking gives up on a call that cannot be cancelled. The process ends soon after.
func blocking[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(pollPeriod):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
