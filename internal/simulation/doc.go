// Package simulation holds jms and durable against a reference model, with a
// fault possible between any two storage steps. It has only tests.
//
// One seed decides what random clients do, how the clock jumps, when the disk
// takes its next step, and when the broker crashes, loses a reply or meets a second
// owner. Each command goes to the model too, which says what the answer has to be
// and keeps every state that it passes through. Nothing is stored unless the seed says
// so, which lets memory run far ahead of the disk.
//
// What must hold:
//   - Every answer and delivery is the one that the model gives.
//   - What a new owner finds is one of the model's states, whole, and no
//     older than the newest that any client has heard of.
//   - An express queue may be behind that by a second, message by message.
//   - No sequence number is used twice.
//
// Clients pull, one command at a time, and a read of bodies ends before the next. Sessions,
// standing credit and the deletion of entities are left to durable's TestChaos and namespace's model.
package simulation
