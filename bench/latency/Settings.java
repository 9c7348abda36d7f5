import java.util.HashMap;
import java.util.Map;

class Settings {
    // The arguments from `first` on, which are KEY=VALUE.
    static Map<String, String> from(String[] args, int first) {
        var settings = new HashMap<String, String>();
        for (int i = first; i < args.length; i++) {
            String[] parts = args[i].split("=", 2);
            settings.put(parts[0], parts[1]);
        }
        return settings;
    }
}
