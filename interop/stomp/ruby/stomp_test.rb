# frozen_string_literal: true

require 'minitest/autorun'
require 'securerandom'
require 'stomp'

# Ruby's stomp gem. It speaks 1.0 unless told otherwise, and labels every frame as text with a length.
class StompTest < Minitest::Test
  HOST = '127.0.0.1'
  PORT = Integer(ENV.fetch('STOMP_PORT'))
  TEXT = 'Grüße, 世界, 🚌'
  PATIENCE = 20 # seconds; it only turns a missing frame into a failure

  def setup
    @queue = "/queue/#{SecureRandom.uuid}"
    @topic = "/topic/#{SecureRandom.uuid}"
    @clients = []
  end

  def teardown
    @clients.select(&:open?).each(&:close)
  end

  def test_unacknowledged_message_is_redelivered
    first = Stomp::Connection.new('', '', HOST, PORT)
    assert_equal '1.0', first.protocol
    %w[one two].each { |body| first.publish(@queue, body) }
    first.subscribe(@queue, ack: 'client')
    one, two = Timeout.timeout(PATIENCE) { [first.receive, first.receive] }
    assert_equal %w[one two], [one.body, two.body]
    first.ack(one.headers['message-id'])
    first.disconnect

    second = connect
    again = take(subscribe(second, @queue, ack: 'client'))
    assert_equal 'two', again.body
    second.ack(again)
    second.unsubscribe(@queue)
    assert_drained second, @queue
  end

  %w[1.1 1.2].each do |version|
    define_method "test_nack_redelivers_on_#{version}" do
      client = connect('accept-version': version, host: HOST)
      assert_equal version, client.protocol
      client.publish(@queue, 'order')
      inbox = subscribe(client, @queue, ack: 'client-individual')
      client.nack(take(inbox))
      again = take(inbox)
      assert_equal %w[order true], [again.body, again.headers['redelivered']]
      client.ack(again)
      client.unsubscribe(@queue)
      assert_drained client, @queue
    end
  end

  def test_topic_reaches_each_subscriber
    publisher = connect
    publish(publisher, @topic, 'unheard')
    inboxes = Array.new(2) { subscribe(connect, @topic) }
    %w[one two].each { |body| publisher.publish(@topic, body) }
    inboxes.each { |inbox| assert_equal %w[one two], bodies(inbox, 2) }
  end

  def test_transaction_covers_sends_and_acks
    client = connect
    results = "#{@queue}.results"
    client.publish(@queue, 'order')
    %w[abort commit].each do |ending|
      order = take(subscribe(client, @queue, ack: 'client'))
      client.begin(ending)
      client.ack(order, transaction: ending)
      client.publish(results, ending, transaction: ending)
      client.publish(results, 'outside')
      client.public_send(ending, ending)
      client.unsubscribe(@queue)
    end
    assert_drained client, @queue
    assert_equal %w[outside outside commit], bodies(subscribe(client, results), 3)
  end

  # Client#abort hands the acked messages to the listener again, and counts on the broker not to.
  def test_message_is_acked_again_after_abort
    client = connect
    client.publish(@queue, 'order')
    inbox = subscribe(client, @queue, ack: 'client')
    client.begin('work')
    client.ack(take(inbox), transaction: 'work')
    client.abort('work')
    client.ack(take(inbox))
    publish(client, @queue, 'next')
    assert_equal 'next', take(inbox).body
    client.unsubscribe(@queue)
    assert_equal 'next', take(subscribe(client, @queue)).body
  end

  def test_unreceive_retries_and_then_gives_up
    client = connect
    failed = "#{@queue}.failed"
    client.publish(@queue, 'poison', colour: 'red')
    inbox = subscribe(client, @queue, ack: 'client')
    [nil, '1', '2'].each do |retries|
      message = take(inbox)
      assert_equal ['poison', retries], [message.body, message.headers['retry_count']]
      client.unreceive(message, dead_letter_queue: failed, max_redeliveries: 2)
    end
    dead = take(subscribe(client, failed))
    assert_equal ['poison', 'red', @queue], [dead.body, *dead.headers.values_at('colour', 'original_destination')]
    client.unsubscribe(@queue)
    assert_drained client, @queue
  end

  def test_durable_subscription_is_made_resumed_and_deleted_as_on_activemq
    name = SecureRandom.uuid
    durable = { 'activemq.subscriptionName': name }
    publisher = connect
    first = connect('client-id': name)
    subscribe(first, @topic, durable.merge(ack: 'client'))
    first.close # with a receipt, it would race its own listener thread for it
    publish(publisher, @topic, 'kept')

    second = connect('client-id': name)
    assert_equal 'kept', take(subscribe(second, @topic, durable)).body
    second.unsubscribe(@topic)
    second.unsubscribe(@topic, durable)
    publish(second, @topic, 'unheard')

    inbox = subscribe(second, @topic, durable)
    publish(publisher, @topic, 'new')
    assert_equal 'new', take(inbox).body
  end

  def test_text_and_headers_are_unchanged
    message = echo(TEXT, note: TEXT, url: 'http://host:80/')
    assert_equal [TEXT.b, TEXT.b, 'http://host:80/'], [message.body, *message.headers.values_at('note', 'url')].map(&:b)
    assert_equal 'text', message.headers['amq-msg-type']
  end

  def test_binary_body_is_bytes_despite_its_label
    body = (0..255).to_a.pack('C*')
    message = echo(body)
    assert_equal [body, 'bytes'], [message.body, message.headers['amq-msg-type']]
  end

  def test_suppressed_content_length
    assert_equal 'hello', echo('hello', suppress_content_length: true).body
  end

  # The gem takes the first header whose name ends so for the length of the body.
  def test_header_that_ends_in_content_length
    assert_equal 'hello', echo('hello', 'a-content-length': '2').body
  end

  # On 1.0 the gem raises on an empty value, and so would never get past the message.
  def test_empty_header_does_not_stop_a_default_client
    publish(connect('accept-version': '1.2', host: HOST), @queue, 'hello', note: '')
    assert_equal 'hello', take(subscribe(connect, @queue)).body
  end

  private

  def connect(headers = {})
    @clients << Stomp::Client.new(hosts: [{ host: HOST, port: PORT }], connect_headers: headers)
    @clients.last
  end

  # Returns once the broker has acted on this frame and the client's earlier ones.
  def publish(client, destination, body, headers = {})
    receipts = Queue.new
    client.publish(destination, body, headers) { |receipt| receipts << receipt }
    take(receipts)
  end

  def subscribe(client, destination, headers = {})
    inbox = Queue.new
    client.subscribe(destination, headers) { |message| inbox << message }
    publish(client, "#{@topic}.flush", '')
    inbox
  end

  def take(inbox)
    Timeout.timeout(PATIENCE) { inbox.pop }
  end

  def bodies(inbox, count)
    Array.new(count) { take(inbox).body }
  end

  def echo(body, headers = {})
    client = connect
    client.publish(@queue, body, headers)
    take(subscribe(client, @queue))
  end

  def assert_drained(client, queue)
    client.publish(queue, 'marker')
    assert_equal 'marker', take(subscribe(client, queue)).body
  end
end
