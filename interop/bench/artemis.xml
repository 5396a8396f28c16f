<?xml version="1.0"?>
<!-- The template of Artemis's broker.xml. The reasons are from the chapters Performance Tuning and Persistence of its manual. -->
<configuration xmlns="urn:activemq">
  <core xmlns="urn:activemq:core">
    <name>bench</name>
    <security-enabled>false</security-enabled>

    <!-- Nothing is confirmed or committed before it is synced. -->
    <persistence-enabled>true</persistence-enabled>
    <journal-datasync>true</journal-datasync>
    <journal-sync-transactional>true</journal-sync-transactional>
    <journal-sync-non-transactional>true</journal-sync-non-transactional>

    <!-- ASYNCIO beat NIO and MAPPED, and the timeout that Artemis tunes for the disk beat a longer one. -->
    <journal-type>ASYNCIO</journal-type>
    <journal-buffer-timeout>{{.BufferTimeout}}</journal-buffer-timeout>
    <journal-max-io>4096</journal-max-io>
    <journal-device-block-size>4096</journal-device-block-size>
    <!-- Large files are made ahead and all reused, since filling a new one is slow. -->
    <journal-buffer-size>4M</journal-buffer-size>
    <journal-file-size>64M</journal-file-size>
    <journal-min-files>10</journal-min-files>
    <journal-pool-files>-1</journal-pool-files>

    <!-- Credit never limits a producer, and the kernel sizes the sockets' buffers. Direct delivery is quicker, but costs throughput. -->
    <acceptors>
      <acceptor name="amqp">tcp://127.0.0.1:{{.AMQPPort}}?protocols=AMQP;directDeliver={{.DirectDeliver}};amqpCredits=2000;amqpLowCredits=1000;amqpDuplicateDetection=false</acceptor>
      <acceptor name="stomp">tcp://127.0.0.1:{{.STOMPPort}}?protocols=STOMP;directDeliver=false</acceptor>
    </acceptors>

    <addresses>
      <address name="bench">
        <anycast><queue name="bench"/></anycast>
      </address>
      <address name="fan">
        <multicast>{{range .Subscriptions}}<queue name="s{{.}}"/>{{end}}</multicast>
      </address>
    </addresses>
  </core>
</configuration>
