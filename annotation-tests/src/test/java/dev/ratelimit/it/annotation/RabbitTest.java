package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testsupport.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.qpid.server.SystemLauncher;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitHandler;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.rabbit.config.ContainerCustomizer;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.context.annotation.Bean;

/** A listener that drops a message at its first failure, on Qpid, a real AMQP 0-9-1 broker. */
class RabbitTest {

  @RabbitListener(queues = "orders")
  static class Listener {

    @RabbitHandler
    @RateLimited(limit = 3, window = "${window}")
    void listen(String message) {
      Inbox.of("rabbit").add(message);
    }
  }

  static class Beans {

    @Bean
    Queue orders() {
      return new Queue("orders");
    }

    @Bean
    ContainerCustomizer<SimpleMessageListenerContainer> quickShutdown() {
      return container -> container.setShutdownTimeout(1000);
    }
  }

  private static App start(int port, String window) {
    return new App(
        Set.of(App.Library.RABBIT),
        """
        spring.rabbitmq.host=%s
        spring.rabbitmq.port=%d
        spring.rabbitmq.listener.simple.default-requeue-rejected=false
        spring.lifecycle.timeout-per-shutdown-phase=1h
        window=%s
        """
            .formatted(Ports.LOOPBACK, port, window),
        Listener.class,
        Beans.class);
  }

  @Test
  @Timeout(120)
  void noMessageIsLostToTheLimitOrToAShutdownDuringAWait(@TempDir Path folder) throws Exception {
    int port = Ports.free();
    var broker = new SystemLauncher();
    broker.startup(
        Map.of(
            "type",
            "Memory",
            "initialConfigurationLocation",
            RabbitTest.class.getResource("/qpid.json").toString(),
            "startupLoggedToSystemOut",
            false,
            "context",
            Map.of("qpid.amqp_port", "" + port, "qpid.work_dir", folder.toString())));
    try {
      List<String> sent = Inbox.numbers(12);
      try (App first = start(port, "1h")) {
        sent.forEach(message -> first.bean(RabbitTemplate.class).convertAndSend("orders", message));
        Inbox.await("rabbit", 3);
        Inbox.awaitWaitingListener();
      }
      assertThat(Inbox.of("rabbit")).hasSize(3);

      App second = start(port, "200ms");
      try (second) {
        Inbox.await("rabbit", 12);
      }
      assertThat(Inbox.of("rabbit")).containsExactlyInAnyOrderElementsOf(sent);
    } finally {
      broker.shutdown();
    }
  }
}
