package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testsupport.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** A listener on a real Artemis broker, which drops a message after ten failed deliveries. */
class JmsTest {

  static class Listener {

    @JmsListener(destination = "orders")
    @RateLimited(limit = 3, window = "${window}")
    void listen(String message) {
      Inbox.of("jms").add(message);
    }
  }

  private static App start(String broker, String window) {
    return new App(
        Set.of(App.Library.JMS),
        "spring.artemis.mode=native\nspring.artemis.broker-url=" + broker + "\nwindow=" + window,
        Listener.class);
  }

  @Test
  @Timeout(120)
  void noMessageIsLostToTheLimitOrToAShutdownDuringAWait(@TempDir Path folder) throws Exception {
    String url = "tcp://" + Ports.LOOPBACK + ":" + Ports.free();
    var configuration = new ConfigurationImpl();
    configuration.setBrokerInstance(folder.toFile());
    configuration.setPersistenceEnabled(false).setSecurityEnabled(false).setMaxDiskUsage(-1);
    configuration.addAcceptorConfiguration("clients", url);
    EmbeddedActiveMQ broker = new EmbeddedActiveMQ().setConfiguration(configuration).start();
    try {
      List<String> sent = Inbox.numbers(12);
      try (App first = start(url, "1h\nspring.lifecycle.timeout-per-shutdown-phase=1h")) {
        sent.forEach(message -> first.bean(JmsTemplate.class).convertAndSend("orders", message));
        Inbox.await("jms", 3);
        Inbox.awaitWaitingListener();
      }
      assertThat(Inbox.of("jms")).hasSize(3);

      App second = start(url, "200ms");
      try (second) {
        Inbox.await("jms", 12);
      }
      assertThat(Inbox.of("jms")).containsExactlyInAnyOrderElementsOf(sent);
    } finally {
      broker.stop();
    }
  }
}
