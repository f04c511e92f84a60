package dev.ratelimit.testsupport;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;

/** Starts a server in a container, where Testcontainers can. */
final class Containers {
  private Containers() {}

  /**
   * Empty if the caller must start a local server. The servers have no password, so their ports are
   * bound to loopback, where an engine on another host would be out of reach.
   */
  static Optional<InetSocketAddress> start(String image, int port, Map<String, String> variables) {
    try {
      DockerClientFactory docker = DockerClientFactory.instance();
      if (!docker.isDockerAvailable()
          || !InetAddress.getByName(docker.dockerHostIpAddress()).isLoopbackAddress()) {
        return useLocal(image, "Testcontainers finds no Docker engine on this host");
      }
      GenericContainer<?> container = new GenericContainer<>(image);
      variables.forEach(container::addEnv);
      container.addExposedPort(port);
      container.setPortBindings(List.of(Ports.LOOPBACK + "::" + port));
      container.start();
      return Optional.of(
          InetSocketAddress.createUnresolved(Ports.LOOPBACK, container.getMappedPort(port)));
    } catch (RuntimeException | UnknownHostException e) {
      return useLocal(image, e.toString());
    }
  }

  private static Optional<InetSocketAddress> useLocal(String image, String reason) {
    System.err.println("Starting a local server in place of " + image + ": " + reason);
    return Optional.empty();
  }
}
