package dev.ratelimit.internal.http;

import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.UriUtils;

/** The ways to read a path, where no servlet container has done so. */
public final class PathReadings {

  private PathReadings() {}

  /** The path with its dots and doubled slashes resolved, less the prefix if it has that. */
  public static PathContainer resolved(PathContainer whole, String prefix) {
    Deque<String> kept = new ArrayDeque<>();
    for (PathContainer.Element element : whole.elements()) {
      String text = element instanceof PathContainer.PathSegment each ? each.valueToMatch() : "";
      for (String segment : StringUtils.tokenizeToStringArray(text, "/\\", false, true)) {
        if (segment.equals("..")) {
          kept.pollLast();
        } else if (!segment.equals(".")) {
          kept.add(UriUtils.encode(segment, StandardCharsets.UTF_8));
        }
      }
    }
    return within(prefix, "/" + String.join("/", kept));
  }

  /** The path as it is written, less the prefix if it has that. */
  public static PathContainer within(String prefix, String path) {
    String rest = (path + "/").startsWith(prefix + "/") ? path.substring(prefix.length()) : path;
    return PathContainer.parsePath(rest.isEmpty() ? "/" : rest);
  }
}
