package dev.ratelimit.it.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testsupport.Ports;
import jakarta.jms.Message;
import jakarta.jms.Session;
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
import org.springframework.jms.listener.SessionAwareMessageListener;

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

  static class SessionAware implements SessionAwareMessageListener<Message> {

    @Override
    @RateLimited(limit = 1, window = "50ms")
    public void onMessage(Message message, Session session) {
      Inbox.of("session-aware").add("handled");
    }
  }

  @Test
  void aListenerThatIsGivenItsSessionWaitsToo() {
    try (var app = new App(Set.of(), "", SessionAware.class)) {
      for (int message = 0; message < 3; message++) {
        app.bean(SessionAware.class).onMessage(null, null);
      }
      assertThat(Inbox.of("session-aware")).hasSize(3);
    }
  }
}
