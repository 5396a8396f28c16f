#!/usr/bin/env perl
# Net::Stomp. It speaks 1.0, sends no content-length unless asked, and closes without waiting for a receipt.
use v5.36;

use Carp qw(croak);
use Net::Stomp;
use Test::More;

my $port     = $ENV{STOMP_PORT} or BAIL_OUT('no broker: start the tests with `make interop-stomp`');
my $patience = 20;                     # seconds; it only turns a missing frame into a failure
my $text     = 'Grüße, 世界, 🚌';    # UTF-8 bytes, which is what the library takes and gives

sub client (%headers) {
    my $stomp = Net::Stomp->new( { hostname => '127.0.0.1', port => $port, timeout => $patience } );
    expect( CONNECTED => $stomp->connect( \%headers ) );
    return $stomp;
}

sub expect ( $command, $frame = undef ) {
    croak "no $command frame"                  if !$frame;
    croak "not $command: " . $frame->as_string if $frame->command ne $command;
    return $frame;
}

sub message ($stomp) {
    return expect( MESSAGE => $stomp->receive_frame );
}

sub bodies ( $stomp, $count ) {
    return [ map { message($stomp)->body } 1 .. $count ];
}

sub publish ( $stomp, $destination, $body, %headers ) {
    my $answer;
    $stomp->send_with_receipt( { destination => $destination, body => $body, %headers }, $answer );
    return expect( RECEIPT => $answer );
}

sub subscribe ( $stomp, $destination, %headers ) {
    $stomp->subscribe( { destination => $destination, receipt => 'subscribed', %headers } );
    return expect( RECEIPT => $stomp->receive_frame );
}

sub transaction ( $stomp, $command, $name ) {
    return $stomp->send_frame( Net::Stomp::Frame->new( { command => $command, headers => { transaction => $name } } ) );
}

sub is_empty ( $stomp, $queue ) {
    publish( $stomp, $queue, 'marker' );
    subscribe( $stomp, $queue );
    return is( message($stomp)->body, 'marker', "nothing is left in $queue" );
}

subtest 'an unacknowledged message is redelivered' => sub {
    my $queue = '/queue/redelivery';
    my $first = client();
    publish( $first, $queue, $_ ) for qw(one two);
    subscribe( $first, $queue, ack => 'client', 'activemq.prefetchSize' => 1 );
    $first->ack( { frame => message($first) } );
    is( message($first)->body, 'two', 'the ack makes room for the next' );
    $first->socket->close;

    my $stomp = client();
    subscribe( $stomp, $queue, ack => 'client' );
    for my $settle (qw(nack ack)) {
        my $again = message($stomp);
        is_deeply( [ $again->body, $again->headers->{redelivered} ], [qw(two true)], "redelivered, to $settle" );
        $stomp->$settle( { frame => $again } );
    }
    $stomp->unsubscribe( { destination => $queue } );
    is_empty( $stomp, $queue );
};

subtest 'a topic reaches each subscriber' => sub {
    my ( $topic, $publisher, @subscribers ) = ( '/topic/news', map { client() } 1 .. 3 );
    publish( $publisher, $topic, 'unheard' );
    subscribe( $_, $topic ) for @subscribers;
    publish( $publisher, $topic, $_ ) for qw(one two);
    is_deeply( bodies( $_, 2 ), [qw(one two)], 'what was sent since it subscribed' ) for @subscribers;
};

subtest 'a transaction covers sends and acks' => sub {
    my ( $orders, $results, $stomp ) = ( '/queue/orders', '/queue/results', client() );
    publish( $stomp, $orders, 'order' );
    for my $end (qw(ABORT COMMIT)) {
        subscribe( $stomp, $orders, ack => 'client' );
        transaction( $stomp, BEGIN => 'work' );
        $stomp->ack( { frame => message($stomp), transaction => 'work' } );
        publish( $stomp, $results, $end, transaction => 'work' );
        publish( $stomp, $results, 'outside' );
        transaction( $stomp, $end => 'work' );
        $stomp->unsubscribe( { destination => $orders } );
    }
    is_empty( $stomp, $orders );
    subscribe( $stomp, $results );
    is_deeply( bodies( $stomp, 3 ), [qw(outside outside COMMIT)], 'only the committed send counts' );
};

# Both calls take the very next frame for their RECEIPT, and send_transactional waits for it before it commits.
for my $send (qw(send_with_receipt send_transactional)) {
    subtest "$send to a queue that the client reads" => sub {
        my ( $queue, $stomp ) = ( "/queue/$send", client() );
        subscribe( $stomp, $queue );
        for my $body ( 1 .. 20 ) {
            ok( $stomp->$send( { destination => $queue, body => $body } ), 'confirmed' );
            is( message($stomp)->body, $body, 'delivered' );
        }
    };
}

subtest 'what is sent just before disconnect arrives' => sub {
    my ( $queue, $sender, $receiver ) = ( '/queue/hasty', client(), client() );
    $sender->send( { destination => $queue, body => $_ } ) for 1 .. 100;
    $sender->send_transactional( { destination => $queue, body => 'committed' } );
    $sender->disconnect;
    subscribe( $receiver, $queue );
    is_deeply( bodies( $receiver, 101 ), [ 1 .. 100, 'committed' ], 'all, in order' );
};

subtest 'a durable subscription is made, resumed and deleted as on ActiveMQ' => sub {
    my ( $topic, $publisher ) = ( '/topic/durable', client() );
    my %durable = ( 'activemq.subscriptionName' => 'audit' );
    my $stomp   = client( 'client-id' => 'audit' );
    subscribe( $stomp, $topic, %durable, ack => 'client' );
    $stomp->disconnect;
    publish( $publisher, $topic, 'kept' );

    $stomp = client( 'client-id' => 'audit' );
    subscribe( $stomp, $topic, %durable, ack => 'client' );
    is( message($stomp)->body, 'kept', 'resumed' );
    $stomp->unsubscribe( { destination => $topic } );
    $stomp->unsubscribe( { destination => $topic, %durable } );
    publish( $stomp, $topic, 'unheard' );

    subscribe( $stomp, $topic, %durable );
    publish( $publisher, $topic, 'new' );
    is( message($stomp)->body, 'new', 'deleted' );
};

subtest 'a client id is free right after disconnect' => sub {
    for my $run ( 1 .. 20 ) {
        my $stomp = client( 'client-id' => 'cron' );
        ok( $stomp->session_id, "run $run connects" );
        $stomp->send( { destination => '/queue/cron', body => $run } );
        $stomp->disconnect;
    }
};

subtest 'bodies and headers are unchanged' => sub {
    my ( $queue, $stomp, $bytes ) = ( '/queue/echo', client(), pack 'C*', 0 .. 255 );
    publish( $stomp, $queue, $text,  note          => $text, path => 'C:\new' );
    publish( $stomp, $queue, $bytes, bytes_message => 1 );
    publish( $stomp, $queue, q{} );
    subscribe( $stomp, $queue );
    my $first = message($stomp);
    is_deeply( [ $first->body, $first->headers->@{qw(note path)} ], [ $text, $text, 'C:\new' ], 'text' );
    is_deeply( bodies( $stomp, 2 ), [ $bytes, q{} ], 'bytes, and nothing' );
};

subtest 'a refusal says why' => sub {
    my $answer;
    ok( !client()->send_transactional( { destination => '/exchange/logs/info', body => 'refused' }, $answer ), 'fails' );
    like( expect( ERROR => $answer )->headers->{message}, qr/exchange/, 'names the cause' );
};

done_testing;
