package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testsupport.Poll;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.util.backoff.FixedBackOff;

/** Listeners on a real broker, with an error handler that skips a record at its first failure. */
class KafkaTest {

  private static final Duration POLL_INTERVAL = Duration.ofSeconds(6);

  private static EmbeddedKafkaBroker broker;
  private static App app;

  static class Listeners {

    @KafkaListener(id = "paced", topics = "paced")
    @RateLimited("paced")
    void paced(String record) {
      Inbox.of("paced").add(record);
    }

    @KafkaListener(id = "batches", topics = "batches", batch = "true")
    @RateLimited(limit = 5, window = "100ms", cost = "#records.size()")
    void batch(List<String> records) {
      Inbox.of("batches").addAll(records);
    }

    @KafkaListener(id = "keyed", topics = "keyed")
    @RateLimited(limit = 2, window = "100ms", key = "#record.key()")
    void keyed(ConsumerRecord<String, String> record) {
      Inbox.of("keyed").add(record.value());
    }

    @KafkaListener(id = "growing", topics = "growing", properties = "metadata.max.age.ms=200")
    @RateLimited("growing")
    void growing(String record) {
      Inbox.of("growing").add(record);
    }

    @KafkaListener(id = "shed", topics = "shed")
    @RateLimited(limit = 1, window = "1h", fallbackMethod = "park")
    void shed(String record) {
      Inbox.of("shed").add(record);
    }

    void park(String record) {
      Inbox.of("shed").add("parked " + record);
    }
  }

  @KafkaListener(id = "typed", topics = "typed")
  @RateLimited(limit = 2, window = "100ms", algorithm = "leaky-bucket")
  static class Handlers {

    @KafkaHandler
    void text(String record) {
      Inbox.of("typed").add(record);
    }
  }

  static class Restarted {

    @KafkaListener(id = "restarted", topics = "restarted")
    @RateLimited(limit = 3, window = "1h")
    void listen(String record) {
      Inbox.of("restarted").add(record);
    }
  }

  static class Skipping {

    @Bean
    DefaultErrorHandler errorHandler() {
      return new DefaultErrorHandler(new FixedBackOff(0, 0));
    }
  }

  static class EventsOnOtherThreads {

    @Bean
    SimpleApplicationEventMulticaster applicationEventMulticaster() {
      var multicaster = new SimpleApplicationEventMulticaster();
      multicaster.setTaskExecutor(new SimpleAsyncTaskExecutor());
      return multicaster;
    }
  }

  @BeforeAll
  static void startBroker() {
    broker =
        new EmbeddedKafkaKraftBroker(
            1, 1, "paced", "batches", "keyed", "shed", "typed", "restarted", "growing");
    broker.brokerProperties(
        Map.of("group.initial.rebalance.delay.ms", "0", "offsets.topic.num.partitions", "1"));
    broker.afterPropertiesSet();
    app = start(Listeners.class, Handlers.class, Skipping.class, EventsOnOtherThreads.class);
  }

  private static App start(Class<?>... beans) {
    return new App(
        Set.of(App.Library.KAFKA),
        """
        paced limit=5 window=1h
        growing limit=2 window=1h key=global
        spring.kafka.bootstrap-servers=%s
        spring.kafka.consumer.auto-offset-reset=earliest
        spring.kafka.consumer.max-poll-interval=%s
        spring.kafka.consumer.heartbeat-interval=200ms
        spring.kafka.producer.properties.metadata.max.age.ms=200
        spring.kafka.producer.properties.linger.ms=1000
        """
            .formatted(broker.getBrokersAsString(), POLL_INTERVAL),
        beans);
  }

  @AfterAll
  static void stopBroker() {
    app.close();
    broker.destroy();
  }

  /** As one batch, so that the listener has fetched them all when it starts to wait. */
  @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
  private static List<String> send(String topic, int records) {
    KafkaTemplate<String, String> kafka = app.bean(KafkaTemplate.class);
    Inbox.numbers(records).forEach(record -> kafka.send(topic, record));
    kafka.flush();
    return Inbox.numbers(records);
  }

  private static void awaitCommitted(String group, long offset) {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.getBrokersAsString()))) {
      Poll.until(
          group + " has committed " + offset,
          () ->
              admin
                  .listConsumerGroupOffsets(group)
                  .partitionsToOffsetAndMetadata()
                  .toCompletionStage()
                  .toCompletableFuture()
                  .join()
                  .values()
                  .stream()
                  .anyMatch(committed -> committed != null && committed.offset() == offset));
    }
  }

  @Test
  void everyRecordIsHandledOnceThoughTheWaitOutlastsThePollInterval() throws InterruptedException {
    List<String> sent = send("paced", 12);
    Inbox.await("paced", 5);

    // The consumer measures its interval on the real clock.
    Thread.sleep(POLL_INTERVAL.plusSeconds(1).toMillis());
    assertThat(Inbox.of("paced")).hasSize(5);
    app.limiter().reset("paced", "via:global=");
    Inbox.await("paced", 10);
    app.limiter().reset("paced", "via:global=");

    awaitCommitted("paced", 12);
    assertThat(Inbox.of("paced")).isEqualTo(sent);
    assertThat(
            app.bean(KafkaListenerEndpointRegistry.class)
                .getListenerContainer("paced")
                .isInExpectedState())
        .isTrue();
  }

  @Test
  void aShutdownDuringAWaitLeavesTheRecordForTheNextInstance() {
    List<String> sent = send("restarted", 6);
    App first = start(Restarted.class, Skipping.class);
    try (first) {
      Inbox.await("restarted", 3);
      Inbox.awaitWaitingListener();
    }
    assertThat(Inbox.of("restarted")).hasSize(3);

    App second = start(Restarted.class, Skipping.class);
    try (second) {
      Inbox.await("restarted", 6);
    }
    assertThat(Inbox.of("restarted")).isEqualTo(sent);
  }

  @Test
  @SuppressWarnings("unchecked")
  void aRebalanceDuringAWaitLosesNoRecord() throws Exception {
    send("growing", 3);
    Inbox.await("growing", 2);
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.getBrokersAsString()))) {
      admin.createPartitions(Map.of("growing", NewPartitions.increaseTo(2))).all().get();
    }
    app.bean(KafkaTemplate.class).send("growing", 1, null, "new").get();
    Poll.until(
        "the waiting consumer has both partitions",
        () ->
            app.bean(KafkaListenerEndpointRegistry.class)
                    .getListenerContainer("growing")
                    .getAssignedPartitions()
                    .size()
                == 2);
    assertThat(Inbox.of("growing")).hasSize(2);

    Poll.until(
        "every record is handled",
        () -> {
          app.limiter().reset("growing", null);
          return Inbox.of("growing").containsAll(List.of("0", "1", "2", "new"));
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"typed", "batches", "keyed"})
  void handlerMethodsOversizedBatchesAndRecordsWithoutAKeyWaitToo(String topic) {
    List<String> sent = send(topic, 12);

    awaitCommitted(topic, 12);
    assertThat(Inbox.of(topic)).isEqualTo(sent);
  }

  @Test
  void aFallbackTakesTheRecordInPlaceOfAWait() {
    send("shed", 3);

    Inbox.await("shed", 3);
    assertThat(Inbox.of("shed")).containsExactly("0", "parked 1", "parked 2");
  }
}
