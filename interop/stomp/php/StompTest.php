<?php

declare(strict_types=1);

namespace Jetbus\Interop;

use PHPUnit\Framework\TestCase;
use Stomp;
use StompFrame;

/** PHP's Stomp extension. It speaks 1.0, and subscribes with ack:client and no id. */
final class StompTest extends TestCase
{
    private const TEXT = 'Grüße, 世界, 🚌';
    private const RECEIPT = ['receipt' => 'done'];

    /** Seconds. It only turns a missing frame into a failure. */
    private const PATIENCE = 20;

    private string $queue;
    private string $topic;

    protected function setUp(): void
    {
        $this->queue = "/queue/{$this->getName()}";
        $this->topic = "/topic/{$this->getName()}";
    }

    public function testUnacknowledgedMessageIsRedelivered(): void
    {
        $stomp = self::connect();
        self::send($stomp, $this->queue, 'one', 'two');
        $stomp->subscribe($this->queue);
        $one = self::expect($stomp, 'one');
        self::expect($stomp, 'two');
        $stomp->ack($one);
        unset($stomp);

        $stomp = self::connect();
        $stomp->subscribe($this->queue);
        $stomp->nack(self::expect($stomp, 'two'));
        $again = self::expect($stomp, 'two');
        self::assertSame('true', $again->headers['redelivered']);
        $stomp->ack($again->headers['message-id']);
        $stomp->unsubscribe($this->queue);
        self::assertDrained($stomp, $this->queue);
    }

    /** Given a frame, ack() copies all of its headers into the ACK. */
    public function testAckOfAMessageWithAHeaderNamedId(): void
    {
        $stomp = self::connect();
        $stomp->send($this->queue, 'order', ['id' => '42', 'persistent' => 'true']);
        $stomp->subscribe($this->queue);
        self::assertTrue($stomp->ack(self::expect($stomp, 'order'), self::RECEIPT), (string) $stomp->error());
        $stomp->unsubscribe($this->queue);
        self::assertDrained($stomp, $this->queue);
    }

    public function testTopicReachesEachSubscriber(): void
    {
        [$publisher, $subscribers] = [self::connect(), [self::connect(), self::connect()]];
        self::send($publisher, $this->topic, 'unheard');
        foreach ($subscribers as $subscriber) {
            self::assertTrue($subscriber->subscribe($this->topic, self::RECEIPT));
        }
        self::send($publisher, $this->topic, 'one', 'two');
        foreach ($subscribers as $subscriber) {
            self::expect($subscriber, 'one', 'two');
        }
    }

    public function testTransactionCoversSendsAndAcks(): void
    {
        [$stomp, $results] = [self::connect(), "$this->queue.results"];
        self::send($stomp, $this->queue, 'order');
        foreach (['abort', 'commit'] as $end) {
            $stomp->subscribe($this->queue);
            $stomp->begin('work');
            $stomp->ack(self::expect($stomp, 'order'), ['transaction' => 'work']);
            $stomp->send($results, $end, ['transaction' => 'work']);
            $stomp->send($results, 'outside');
            self::assertTrue($stomp->$end('work', self::RECEIPT), (string) $stomp->error());
            $stomp->unsubscribe($this->queue);
        }
        self::assertDrained($stomp, $this->queue);
        $stomp->subscribe($results);
        self::expect($stomp, 'outside', 'outside', 'commit');
    }

    public function testDurableSubscriptionIsMadeResumedAndDeletedAsOnActiveMq(): void
    {
        [$login, $durable] = [['client-id' => 'audit'], ['activemq.subscriptionName' => 'audit']];
        [$publisher, $stomp] = [self::connect(), self::connect($login)];
        self::assertTrue($stomp->subscribe($this->topic, $durable + self::RECEIPT));
        unset($stomp);
        self::send($publisher, $this->topic, 'kept');

        $stomp = self::connect($login);
        $stomp->subscribe($this->topic, $durable);
        self::expect($stomp, 'kept');
        $stomp->unsubscribe($this->topic);
        self::assertTrue($stomp->unsubscribe($this->topic, $durable + self::RECEIPT), (string) $stomp->error());
        self::send($publisher, $this->topic, 'unheard');

        self::assertTrue($stomp->subscribe($this->topic, $durable + self::RECEIPT));
        self::send($publisher, $this->topic, 'new');
        self::expect($stomp, 'new');
    }

    public function testBodiesAndHeadersAreUnchanged(): void
    {
        [$stomp, $bytes] = [self::connect(), str_repeat(pack('C*', ...range(0, 255)), 100)];
        $stomp->send($this->queue, self::TEXT, ['note' => self::TEXT, 'path' => 'C:\new']);
        self::send($stomp, $this->queue, $bytes, '');
        $stomp->subscribe($this->queue);
        $headers = self::expect($stomp, self::TEXT)->headers;
        self::assertSame([self::TEXT, 'C:\new'], [$headers['note'], $headers['path']]);
        self::expect($stomp, $bytes, '');
    }

    /** The extension gives every body a content-length. */
    public function testMapIsPlainJson(): void
    {
        [$stomp, $map] = [self::connect(), ['city' => 'Zürich', 'quantity' => 3]];
        $stomp->send($this->queue, json_encode($map), ['transformation' => 'jms-map-json']);
        $stomp->subscribe($this->queue, ['transformation' => 'jms-map-json']);
        $message = $stomp->readFrame();
        self::assertSame('map', $message->headers['amq-msg-type']);
        self::assertSame($map, json_decode($message->body, true));
    }

    public function testRefusalSaysWhy(): void
    {
        $stomp = self::connect();
        self::assertFalse($stomp->send('/exchange/logs/info', 'refused', self::RECEIPT));
        self::assertStringContainsString('exchange', $stomp->error());
    }

    private static function connect(array $headers = []): Stomp
    {
        $port = getenv('STOMP_PORT') ?: self::fail('no broker: start the tests with `make interop-stomp`');
        $stomp = new Stomp("tcp://127.0.0.1:$port", '', '', $headers);
        $stomp->setReadTimeout(self::PATIENCE);
        return $stomp;
    }

    private static function send(Stomp $stomp, string $destination, string ...$bodies): void
    {
        foreach ($bodies as $body) {
            self::assertTrue($stomp->send($destination, $body, self::RECEIPT), (string) $stomp->error());
        }
    }

    /** Checks the bodies of the next messages, and returns the last message. */
    private static function expect(Stomp $stomp, string ...$bodies): StompFrame
    {
        foreach ($bodies as $body) {
            $message = $stomp->readFrame();
            self::assertNotFalse($message, 'no message arrived');
            self::assertSame(['MESSAGE', $body], [$message->command, (string) $message->body]);
        }
        return $message;
    }

    private static function assertDrained(Stomp $stomp, string $queue): void
    {
        self::send($stomp, $queue, 'marker');
        $stomp->subscribe($queue);
        self::expect($stomp, 'marker');
    }
}
