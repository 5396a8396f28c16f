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

    <journal-type>ASYNCIO</journal-type>
    <journal-buffer-timeout>{{.BufferTimeout}}</journal-buffer-timeout>
    <journal-buffer-size>501760</journal-buffer-size>
    <journal-max-io>4096</journal-max-io>
    <journal-device-block-size>4096</journal-device-block-size>
    <journal-file-size>10M</journal-file-size>
    <!-- Files are made ahead and reused, since filling a new one is slow. -->
    <journal-min-files>20</journal-min-files>
    <journal-pool-files>-1</journal-pool-files>
    <journal-compact-min-files>10</journal-compact-min-files>

    <acceptors>
      <acceptor name="amqp">tcp://127.0.0.1:{{.AMQPPort}}?protocols=AMQP;amqpCredits=2000;amqpLowCredits=1000;amqpDuplicateDetection=false;tcpSendBufferSize=1048576;tcpReceiveBufferSize=1048576</acceptor>
      <acceptor name="stomp">tcp://127.0.0.1:{{.STOMPPort}}?protocols=STOMP;tcpSendBufferSize=1048576;tcpReceiveBufferSize=1048576</acceptor>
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
