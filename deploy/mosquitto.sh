# Starts Mosquitto with the passwords of the environment. It wants its files owned by its user and closed to others.
set -eu
umask 077
printf '%s\n' "store:$MQTT_STORE_PASSWORD" "display:$MQTT_DISPLAY_PASSWORD" "clock:$MQTT_CLOCK_PASSWORD" > /tmp/passwords
mosquitto_passwd -U /tmp/passwords
cat /deploy/mosquitto.acl > /tmp/mosquitto.acl
{ cat /deploy/mosquitto.conf; echo "user $(id -un)"; } > /tmp/mosquitto.conf
exec mosquitto -c /tmp/mosquitto.conf
