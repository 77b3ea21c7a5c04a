<?xml version="1.0" encoding="UTF-8"?>

<!-- Built by Eclipse SUMO netgenerate 1.28.0 with the options grid, grid.number=2, grid.length=200,
     grid.attach-length=150, turn-lanes=1, turn-lanes.length=50, tls.set=A0,A1,B0,B1, sidewalks.guess,
     crossings.guess and no-turnarounds. -->

<net version="1.20" junctionCornerDetail="5" walkingareas="true" limitTurnSpeed="5.50" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">

    <location netOffset="0.00,0.00" convBoundary="0.00,0.00,500.00,500.00" origBoundary="0.00,0.00,500.00,500.00" projParameter="!"/>

    <edge id=":A0_0" function="internal">
        <lane id=":A0_0_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="146.80,158.80 146.45,156.35 145.40,154.60 145.20,154.48"/>
    </edge>
    <edge id=":A0_1" function="internal">
        <lane id=":A0_1_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="146.80,158.80 146.80,141.20"/>
    </edge>
    <edge id=":A0_2" function="internal">
        <lane id=":A0_2_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="150.00,158.80 150.55,153.55 150.66,153.29"/>
    </edge>
    <edge id=":A0_12" function="internal">
        <lane id=":A0_12_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="145.20,154.48 143.65,153.55 141.20,153.20"/>
    </edge>
    <edge id=":A0_13" function="internal">
        <lane id=":A0_13_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="150.66,153.29 152.20,149.80 154.95,147.55 158.80,146.80"/>
    </edge>
    <edge id=":A0_3" function="internal">
        <lane id=":A0_3_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="158.80,153.20 156.35,153.55 154.60,154.60 154.48,154.80"/>
    </edge>
    <edge id=":A0_4" function="internal">
        <lane id=":A0_4_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="158.80,153.20 141.20,153.20"/>
    </edge>
    <edge id=":A0_5" function="internal">
        <lane id=":A0_5_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="158.80,150.00 153.55,149.45 153.29,149.34"/>
    </edge>
    <edge id=":A0_14" function="internal">
        <lane id=":A0_14_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="154.48,154.80 153.55,156.35 153.20,158.80"/>
    </edge>
    <edge id=":A0_15" function="internal">
        <lane id=":A0_15_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="153.29,149.34 149.80,147.80 147.55,145.05 146.80,141.20"/>
    </edge>
    <edge id=":A0_6" function="internal">
        <lane id=":A0_6_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="153.20,141.20 153.55,143.65 154.60,145.40 154.80,145.52"/>
    </edge>
    <edge id=":A0_7" function="internal">
        <lane id=":A0_7_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="153.20,141.20 153.20,158.80"/>
    </edge>
    <edge id=":A0_8" function="internal">
        <lane id=":A0_8_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="150.00,141.20 149.45,146.45 149.34,146.71"/>
    </edge>
    <edge id=":A0_16" function="internal">
        <lane id=":A0_16_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="154.80,145.52 156.35,146.45 158.80,146.80"/>
    </edge>
    <edge id=":A0_17" function="internal">
        <lane id=":A0_17_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="149.34,146.71 147.80,150.20 145.05,152.45 141.20,153.20"/>
    </edge>
    <edge id=":A0_9" function="internal">
        <lane id=":A0_9_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="141.20,146.80 143.65,146.45 145.40,145.40 145.52,145.20"/>
    </edge>
    <edge id=":A0_10" function="internal">
        <lane id=":A0_10_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="141.20,146.80 158.80,146.80"/>
    </edge>
    <edge id=":A0_11" function="internal">
        <lane id=":A0_11_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="141.20,150.00 146.45,150.55 146.71,150.66"/>
    </edge>
    <edge id=":A0_18" function="internal">
        <lane id=":A0_18_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="145.52,145.20 146.45,143.65 146.80,141.20"/>
    </edge>
    <edge id=":A0_19" function="internal">
        <lane id=":A0_19_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="146.71,150.66 150.20,152.20 152.45,154.95 153.20,158.80"/>
    </edge>
    <edge id=":A0_c0" function="crossing" crossingEdges="A0A1 A1A0.150.00">
        <lane id=":A0_c0_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="154.80,156.80 145.20,156.80" outlineShape="154.90,158.80 145.10,158.80 145.09,157.58 144.76,156.58 144.20,155.80 143.42,155.24 143.09,155.13 145.20,154.80 154.80,154.80 156.91,155.13 156.58,155.24 155.80,155.80 155.24,156.58 154.91,157.58"/>
    </edge>
    <edge id=":A0_c1" function="crossing" crossingEdges="A0B0 B0A0.150.00">
        <lane id=":A0_c1_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="156.80,145.20 156.80,154.80" outlineShape="158.80,145.10 158.80,154.90 157.58,154.91 156.58,155.24 155.80,155.80 155.24,156.58 155.13,156.91 154.80,154.80 154.80,145.20 155.13,143.09 155.24,143.42 155.80,144.20 156.58,144.76 157.58,145.09"/>
    </edge>
    <edge id=":A0_c2" function="crossing" crossingEdges="A0bottom0 bottom0A0.100.00">
        <lane id=":A0_c2_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="145.20,143.20 154.80,143.20" outlineShape="145.10,141.20 154.90,141.20 154.91,142.42 155.24,143.42 155.80,144.20 156.58,144.76 156.91,144.87 154.80,145.20 145.20,145.20 143.09,144.87 143.42,144.76 144.20,144.20 144.76,143.42 145.09,142.42"/>
    </edge>
    <edge id=":A0_c3" function="crossing" crossingEdges="A0left0 left0A0.100.00">
        <lane id=":A0_c3_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="143.20,154.80 143.20,145.20" outlineShape="141.20,154.90 141.20,145.10 142.42,145.09 143.42,144.76 144.20,144.20 144.76,143.42 144.87,143.09 145.20,145.20 145.20,154.80 144.87,156.91 144.76,156.58 144.20,155.80 143.42,155.24 142.42,154.91"/>
    </edge>
    <edge id=":A0_w0" function="walkingarea">
        <lane id=":A0_w0_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="141.20,154.80 141.20,156.80 143.20,158.80 145.20,158.80 145.09,157.58 144.76,156.58 144.20,155.80 143.42,155.24 142.42,154.91"/>
    </edge>
    <edge id=":A0_w1" function="walkingarea">
        <lane id=":A0_w1_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="154.80,158.80 156.80,158.80 158.80,156.80 158.80,154.80 157.58,154.91 156.58,155.24 155.80,155.80 155.24,156.58 154.91,157.58"/>
    </edge>
    <edge id=":A0_w2" function="walkingarea">
        <lane id=":A0_w2_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="158.80,145.20 158.80,143.20 156.80,141.20 154.80,141.20 154.91,142.42 155.24,143.42 155.80,144.20 156.58,144.76 157.58,145.09"/>
    </edge>
    <edge id=":A0_w3" function="walkingarea">
        <lane id=":A0_w3_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="145.20,141.20 143.20,141.20 141.20,143.20 141.20,145.20 142.42,145.09 143.42,144.76 144.20,144.20 144.76,143.42 145.09,142.42"/>
    </edge>
    <edge id=":A0A1.150.00_0" function="internal">
        <lane id=":A0A1.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="153.20,296.00 153.20,304.00"/>
        <lane id=":A0A1.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="153.20,296.00 152.70,298.46 151.60,300.00 150.50,301.54 150.00,304.00"/>
    </edge>
    <edge id=":A0A1.150.00_w0" function="walkingarea">
        <lane id=":A0A1.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="154.80,304.00 156.80,304.00 156.80,296.00 154.80,296.00"/>
    </edge>
    <edge id=":A0B0.150.00_0" function="internal">
        <lane id=":A0B0.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="296.00,146.80 304.00,146.80"/>
        <lane id=":A0B0.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="296.00,146.80 298.46,147.30 300.00,148.40 301.54,149.50 304.00,150.00"/>
    </edge>
    <edge id=":A0B0.150.00_w0" function="walkingarea">
        <lane id=":A0B0.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="304.00,145.20 304.00,143.20 296.00,143.20 296.00,145.20"/>
    </edge>
    <edge id=":A1_0" function="internal">
        <lane id=":A1_0_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="146.80,358.80 146.45,356.35 145.40,354.60 145.20,354.48"/>
    </edge>
    <edge id=":A1_1" function="internal">
        <lane id=":A1_1_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="146.80,358.80 146.80,341.20"/>
    </edge>
    <edge id=":A1_2" function="internal">
        <lane id=":A1_2_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="150.00,358.80 150.55,353.55 150.66,353.29"/>
    </edge>
    <edge id=":A1_12" function="internal">
        <lane id=":A1_12_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="145.20,354.48 143.65,353.55 141.20,353.20"/>
    </edge>
    <edge id=":A1_13" function="internal">
        <lane id=":A1_13_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="150.66,353.29 152.20,349.80 154.95,347.55 158.80,346.80"/>
    </edge>
    <edge id=":A1_3" function="internal">
        <lane id=":A1_3_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="158.80,353.20 156.35,353.55 154.60,354.60 154.48,354.80"/>
    </edge>
    <edge id=":A1_4" function="internal">
        <lane id=":A1_4_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="158.80,353.20 141.20,353.20"/>
    </edge>
    <edge id=":A1_5" function="internal">
        <lane id=":A1_5_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="158.80,350.00 153.55,349.45 153.29,349.34"/>
    </edge>
    <edge id=":A1_14" function="internal">
        <lane id=":A1_14_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="154.48,354.80 153.55,356.35 153.20,358.80"/>
    </edge>
    <edge id=":A1_15" function="internal">
        <lane id=":A1_15_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="153.29,349.34 149.80,347.80 147.55,345.05 146.80,341.20"/>
    </edge>
    <edge id=":A1_6" function="internal">
        <lane id=":A1_6_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="153.20,341.20 153.55,343.65 154.60,345.40 154.80,345.52"/>
    </edge>
    <edge id=":A1_7" function="internal">
        <lane id=":A1_7_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="153.20,341.20 153.20,358.80"/>
    </edge>
    <edge id=":A1_8" function="internal">
        <lane id=":A1_8_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="150.00,341.20 149.45,346.45 149.34,346.71"/>
    </edge>
    <edge id=":A1_16" function="internal">
        <lane id=":A1_16_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="154.80,345.52 156.35,346.45 158.80,346.80"/>
    </edge>
    <edge id=":A1_17" function="internal">
        <lane id=":A1_17_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="149.34,346.71 147.80,350.20 145.05,352.45 141.20,353.20"/>
    </edge>
    <edge id=":A1_9" function="internal">
        <lane id=":A1_9_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="141.20,346.80 143.65,346.45 145.40,345.40 145.52,345.20"/>
    </edge>
    <edge id=":A1_10" function="internal">
        <lane id=":A1_10_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="141.20,346.80 158.80,346.80"/>
    </edge>
    <edge id=":A1_11" function="internal">
        <lane id=":A1_11_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="141.20,350.00 146.45,350.55 146.71,350.66"/>
    </edge>
    <edge id=":A1_18" function="internal">
        <lane id=":A1_18_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="145.52,345.20 146.45,343.65 146.80,341.20"/>
    </edge>
    <edge id=":A1_19" function="internal">
        <lane id=":A1_19_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="146.71,350.66 150.20,352.20 152.45,354.95 153.20,358.80"/>
    </edge>
    <edge id=":A1_c0" function="crossing" crossingEdges="A1top0 top0A1.100.00">
        <lane id=":A1_c0_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="154.80,356.80 145.20,356.80" outlineShape="154.90,358.80 145.10,358.80 141.20,354.80 141.20,356.80 143.20,358.80 145.20,358.80 141.20,354.80 158.80,354.80 157.58,354.91 156.58,355.24 155.80,355.80 155.24,356.58 154.91,357.58"/>
    </edge>
    <edge id=":A1_c1" function="crossing" crossingEdges="A1B1 B1A1.150.00">
        <lane id=":A1_c1_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="156.80,345.20 156.80,354.80" outlineShape="158.80,345.20 158.80,354.80 154.80,358.80 156.80,358.80 158.80,356.80 158.80,354.80 154.80,358.80 154.80,341.20 154.91,342.42 155.24,343.42 155.80,344.20 156.58,344.76 157.58,345.09"/>
    </edge>
    <edge id=":A1_c2" function="crossing" crossingEdges="A1A0 A0A1.150.00">
        <lane id=":A1_c2_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="145.20,343.20 154.80,343.20" outlineShape="145.10,341.20 154.90,341.20 158.80,345.20 158.80,343.20 156.80,341.20 154.80,341.20 158.80,345.20 141.20,345.20 142.42,345.09 143.42,344.76 144.20,344.20 144.76,343.42 145.09,342.42"/>
    </edge>
    <edge id=":A1_c3" function="crossing" crossingEdges="A1left1 left1A1.100.00">
        <lane id=":A1_c3_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="143.20,354.80 143.20,345.20" outlineShape="141.20,354.80 141.20,345.20 145.20,341.20 143.20,341.20 141.20,343.20 141.20,345.20 145.20,341.20 145.20,358.80 145.09,357.58 144.76,356.58 144.20,355.80 143.42,355.24 142.42,354.91"/>
    </edge>
    <edge id=":A1_w0" function="walkingarea">
        <lane id=":A1_w0_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="141.20,354.80 141.20,356.80 143.20,358.80 145.20,358.80 145.09,357.58 144.76,356.58 144.20,355.80 143.42,355.24 142.42,354.91"/>
    </edge>
    <edge id=":A1_w1" function="walkingarea">
        <lane id=":A1_w1_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="154.80,358.80 156.80,358.80 158.80,356.80 158.80,354.80 157.58,354.91 156.58,355.24 155.80,355.80 155.24,356.58 154.91,357.58"/>
    </edge>
    <edge id=":A1_w2" function="walkingarea">
        <lane id=":A1_w2_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="158.80,345.20 158.80,343.20 156.80,341.20 154.80,341.20 154.91,342.42 155.24,343.42 155.80,344.20 156.58,344.76 157.58,345.09"/>
    </edge>
    <edge id=":A1_w3" function="walkingarea">
        <lane id=":A1_w3_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="145.20,341.20 143.20,341.20 141.20,343.20 141.20,345.20 142.42,345.09 143.42,344.76 144.20,344.20 144.76,343.42 145.09,342.42"/>
    </edge>
    <edge id=":A1A0.150.00_0" function="internal">
        <lane id=":A1A0.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="146.80,204.00 146.80,196.00"/>
        <lane id=":A1A0.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="146.80,204.00 147.30,201.54 148.40,200.00 149.50,198.46 150.00,196.00"/>
    </edge>
    <edge id=":A1A0.150.00_w0" function="walkingarea">
        <lane id=":A1A0.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="145.20,196.00 143.20,196.00 143.20,204.00 145.20,204.00"/>
    </edge>
    <edge id=":A1B1.150.00_0" function="internal">
        <lane id=":A1B1.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="296.00,346.80 304.00,346.80"/>
        <lane id=":A1B1.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="296.00,346.80 298.46,347.30 300.00,348.40 301.54,349.50 304.00,350.00"/>
    </edge>
    <edge id=":A1B1.150.00_w0" function="walkingarea">
        <lane id=":A1B1.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="304.00,345.20 304.00,343.20 296.00,343.20 296.00,345.20"/>
    </edge>
    <edge id=":B0_0" function="internal">
        <lane id=":B0_0_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="346.80,158.80 346.45,156.35 345.40,154.60 345.20,154.48"/>
    </edge>
    <edge id=":B0_1" function="internal">
        <lane id=":B0_1_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="346.80,158.80 346.80,141.20"/>
    </edge>
    <edge id=":B0_2" function="internal">
        <lane id=":B0_2_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="350.00,158.80 350.55,153.55 350.66,153.29"/>
    </edge>
    <edge id=":B0_12" function="internal">
        <lane id=":B0_12_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="345.20,154.48 343.65,153.55 341.20,153.20"/>
    </edge>
    <edge id=":B0_13" function="internal">
        <lane id=":B0_13_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="350.66,153.29 352.20,149.80 354.95,147.55 358.80,146.80"/>
    </edge>
    <edge id=":B0_3" function="internal">
        <lane id=":B0_3_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="358.80,153.20 356.35,153.55 354.60,154.60 354.48,154.80"/>
    </edge>
    <edge id=":B0_4" function="internal">
        <lane id=":B0_4_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="358.80,153.20 341.20,153.20"/>
    </edge>
    <edge id=":B0_5" function="internal">
        <lane id=":B0_5_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="358.80,150.00 353.55,149.45 353.29,149.34"/>
    </edge>
    <edge id=":B0_14" function="internal">
        <lane id=":B0_14_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="354.48,154.80 353.55,156.35 353.20,158.80"/>
    </edge>
    <edge id=":B0_15" function="internal">
        <lane id=":B0_15_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="353.29,149.34 349.80,147.80 347.55,145.05 346.80,141.20"/>
    </edge>
    <edge id=":B0_6" function="internal">
        <lane id=":B0_6_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="353.20,141.20 353.55,143.65 354.60,145.40 354.80,145.52"/>
    </edge>
    <edge id=":B0_7" function="internal">
        <lane id=":B0_7_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="353.20,141.20 353.20,158.80"/>
    </edge>
    <edge id=":B0_8" function="internal">
        <lane id=":B0_8_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="350.00,141.20 349.45,146.45 349.34,146.71"/>
    </edge>
    <edge id=":B0_16" function="internal">
        <lane id=":B0_16_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="354.80,145.52 356.35,146.45 358.80,146.80"/>
    </edge>
    <edge id=":B0_17" function="internal">
        <lane id=":B0_17_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="349.34,146.71 347.80,150.20 345.05,152.45 341.20,153.20"/>
    </edge>
    <edge id=":B0_9" function="internal">
        <lane id=":B0_9_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="341.20,146.80 343.65,146.45 345.40,145.40 345.52,145.20"/>
    </edge>
    <edge id=":B0_10" function="internal">
        <lane id=":B0_10_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="341.20,146.80 358.80,146.80"/>
    </edge>
    <edge id=":B0_11" function="internal">
        <lane id=":B0_11_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="341.20,150.00 346.45,150.55 346.71,150.66"/>
    </edge>
    <edge id=":B0_18" function="internal">
        <lane id=":B0_18_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="345.52,145.20 346.45,143.65 346.80,141.20"/>
    </edge>
    <edge id=":B0_19" function="internal">
        <lane id=":B0_19_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="346.71,150.66 350.20,152.20 352.45,154.95 353.20,158.80"/>
    </edge>
    <edge id=":B0_c0" function="crossing" crossingEdges="B0B1 B1B0.150.00">
        <lane id=":B0_c0_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="354.80,156.80 345.20,156.80" outlineShape="354.80,158.80 345.20,158.80 341.20,154.80 341.20,156.80 343.20,158.80 345.20,158.80 341.20,154.80 358.80,154.80 357.58,154.91 356.58,155.24 355.80,155.80 355.24,156.58 354.91,157.58"/>
    </edge>
    <edge id=":B0_c1" function="crossing" crossingEdges="B0right0 right0B0.100.00">
        <lane id=":B0_c1_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="356.80,145.20 356.80,154.80" outlineShape="358.80,145.10 358.80,154.90 354.80,158.80 356.80,158.80 358.80,156.80 358.80,154.80 354.80,158.80 354.80,141.20 354.91,142.42 355.24,143.42 355.80,144.20 356.58,144.76 357.58,145.09"/>
    </edge>
    <edge id=":B0_c2" function="crossing" crossingEdges="B0bottom1 bottom1B0.100.00">
        <lane id=":B0_c2_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="345.20,143.20 354.80,143.20" outlineShape="345.20,141.20 354.80,141.20 358.80,145.20 358.80,143.20 356.80,141.20 354.80,141.20 358.80,145.20 341.20,145.20 342.42,145.09 343.42,144.76 344.20,144.20 344.76,143.42 345.09,142.42"/>
    </edge>
    <edge id=":B0_c3" function="crossing" crossingEdges="B0A0 A0B0.150.00">
        <lane id=":B0_c3_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="343.20,154.80 343.20,145.20" outlineShape="341.20,154.90 341.20,145.10 345.20,141.20 343.20,141.20 341.20,143.20 341.20,145.20 345.20,141.20 345.20,158.80 345.09,157.58 344.76,156.58 344.20,155.80 343.42,155.24 342.42,154.91"/>
    </edge>
    <edge id=":B0_w0" function="walkingarea">
        <lane id=":B0_w0_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="341.20,154.80 341.20,156.80 343.20,158.80 345.20,158.80 345.09,157.58 344.76,156.58 344.20,155.80 343.42,155.24 342.42,154.91"/>
    </edge>
    <edge id=":B0_w1" function="walkingarea">
        <lane id=":B0_w1_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="354.80,158.80 356.80,158.80 358.80,156.80 358.80,154.80 357.58,154.91 356.58,155.24 355.80,155.80 355.24,156.58 354.91,157.58"/>
    </edge>
    <edge id=":B0_w2" function="walkingarea">
        <lane id=":B0_w2_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="358.80,145.20 358.80,143.20 356.80,141.20 354.80,141.20 354.91,142.42 355.24,143.42 355.80,144.20 356.58,144.76 357.58,145.09"/>
    </edge>
    <edge id=":B0_w3" function="walkingarea">
        <lane id=":B0_w3_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="345.20,141.20 343.20,141.20 341.20,143.20 341.20,145.20 342.42,145.09 343.42,144.76 344.20,144.20 344.76,143.42 345.09,142.42"/>
    </edge>
    <edge id=":B0A0.150.00_0" function="internal">
        <lane id=":B0A0.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="204.00,153.20 196.00,153.20"/>
        <lane id=":B0A0.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="204.00,153.20 201.54,152.70 200.00,151.60 198.46,150.50 196.00,150.00"/>
    </edge>
    <edge id=":B0A0.150.00_w0" function="walkingarea">
        <lane id=":B0A0.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="196.00,154.80 196.00,156.80 204.00,156.80 204.00,154.80"/>
    </edge>
    <edge id=":B0B1.150.00_0" function="internal">
        <lane id=":B0B1.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="353.20,296.00 353.20,304.00"/>
        <lane id=":B0B1.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="353.20,296.00 352.70,298.46 351.60,300.00 350.50,301.54 350.00,304.00"/>
    </edge>
    <edge id=":B0B1.150.00_w0" function="walkingarea">
        <lane id=":B0B1.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="354.80,304.00 356.80,304.00 356.80,296.00 354.80,296.00"/>
    </edge>
    <edge id=":B1_0" function="internal">
        <lane id=":B1_0_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="346.80,358.80 346.45,356.35 345.40,354.60 345.20,354.48"/>
    </edge>
    <edge id=":B1_1" function="internal">
        <lane id=":B1_1_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="346.80,358.80 346.80,341.20"/>
    </edge>
    <edge id=":B1_2" function="internal">
        <lane id=":B1_2_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="350.00,358.80 350.55,353.55 350.66,353.29"/>
    </edge>
    <edge id=":B1_12" function="internal">
        <lane id=":B1_12_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="345.20,354.48 343.65,353.55 341.20,353.20"/>
    </edge>
    <edge id=":B1_13" function="internal">
        <lane id=":B1_13_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="350.66,353.29 352.20,349.80 354.95,347.55 358.80,346.80"/>
    </edge>
    <edge id=":B1_3" function="internal">
        <lane id=":B1_3_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="358.80,353.20 356.35,353.55 354.60,354.60 354.48,354.80"/>
    </edge>
    <edge id=":B1_4" function="internal">
        <lane id=":B1_4_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="358.80,353.20 341.20,353.20"/>
    </edge>
    <edge id=":B1_5" function="internal">
        <lane id=":B1_5_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="358.80,350.00 353.55,349.45 353.29,349.34"/>
    </edge>
    <edge id=":B1_14" function="internal">
        <lane id=":B1_14_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="354.48,354.80 353.55,356.35 353.20,358.80"/>
    </edge>
    <edge id=":B1_15" function="internal">
        <lane id=":B1_15_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="353.29,349.34 349.80,347.80 347.55,345.05 346.80,341.20"/>
    </edge>
    <edge id=":B1_6" function="internal">
        <lane id=":B1_6_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="353.20,341.20 353.55,343.65 354.60,345.40 354.80,345.52"/>
    </edge>
    <edge id=":B1_7" function="internal">
        <lane id=":B1_7_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="353.20,341.20 353.20,358.80"/>
    </edge>
    <edge id=":B1_8" function="internal">
        <lane id=":B1_8_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="350.00,341.20 349.45,346.45 349.34,346.71"/>
    </edge>
    <edge id=":B1_16" function="internal">
        <lane id=":B1_16_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="354.80,345.52 356.35,346.45 358.80,346.80"/>
    </edge>
    <edge id=":B1_17" function="internal">
        <lane id=":B1_17_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="349.34,346.71 347.80,350.20 345.05,352.45 341.20,353.20"/>
    </edge>
    <edge id=":B1_9" function="internal">
        <lane id=":B1_9_0" index="0" disallow="pedestrian" speed="6.51" length="4.75" shape="341.20,346.80 343.65,346.45 345.40,345.40 345.52,345.20"/>
    </edge>
    <edge id=":B1_10" function="internal">
        <lane id=":B1_10_0" index="0" disallow="pedestrian" speed="13.89" length="17.60" shape="341.20,346.80 358.80,346.80"/>
    </edge>
    <edge id=":B1_11" function="internal">
        <lane id=":B1_11_0" index="0" disallow="pedestrian" speed="8.67" length="5.56" shape="341.20,350.00 346.45,350.55 346.71,350.66"/>
    </edge>
    <edge id=":B1_18" function="internal">
        <lane id=":B1_18_0" index="0" disallow="pedestrian" speed="6.51" length="4.28" shape="345.52,345.20 346.45,343.65 346.80,341.20"/>
    </edge>
    <edge id=":B1_19" function="internal">
        <lane id=":B1_19_0" index="0" disallow="pedestrian" speed="8.67" length="11.29" shape="346.71,350.66 350.20,352.20 352.45,354.95 353.20,358.80"/>
    </edge>
    <edge id=":B1_c0" function="crossing" crossingEdges="B1top1 top1B1.100.00">
        <lane id=":B1_c0_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="354.80,356.80 345.20,356.80" outlineShape="354.80,358.80 345.20,358.80 341.20,354.80 341.20,356.80 343.20,358.80 345.20,358.80 341.20,354.80 358.80,354.80 357.58,354.91 356.58,355.24 355.80,355.80 355.24,356.58 354.91,357.58"/>
    </edge>
    <edge id=":B1_c1" function="crossing" crossingEdges="B1right1 right1B1.100.00">
        <lane id=":B1_c1_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="356.80,345.20 356.80,354.80" outlineShape="358.80,345.20 358.80,354.80 354.80,358.80 356.80,358.80 358.80,356.80 358.80,354.80 354.80,358.80 354.80,341.20 354.91,342.42 355.24,343.42 355.80,344.20 356.58,344.76 357.58,345.09"/>
    </edge>
    <edge id=":B1_c2" function="crossing" crossingEdges="B1B0 B0B1.150.00">
        <lane id=":B1_c2_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="345.20,343.20 354.80,343.20" outlineShape="345.20,341.20 354.80,341.20 358.80,345.20 358.80,343.20 356.80,341.20 354.80,341.20 358.80,345.20 341.20,345.20 342.42,345.09 343.42,344.76 344.20,344.20 344.76,343.42 345.09,342.42"/>
    </edge>
    <edge id=":B1_c3" function="crossing" crossingEdges="B1A1 A1B1.150.00">
        <lane id=":B1_c3_0" index="0" allow="pedestrian" speed="2.78" length="9.60" width="4.00" shape="343.20,354.80 343.20,345.20" outlineShape="341.20,354.80 341.20,345.20 345.20,341.20 343.20,341.20 341.20,343.20 341.20,345.20 345.20,341.20 345.20,358.80 345.09,357.58 344.76,356.58 344.20,355.80 343.42,355.24 342.42,354.91"/>
    </edge>
    <edge id=":B1_w0" function="walkingarea">
        <lane id=":B1_w0_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="341.20,354.80 341.20,356.80 343.20,358.80 345.20,358.80 345.09,357.58 344.76,356.58 344.20,355.80 343.42,355.24 342.42,354.91"/>
    </edge>
    <edge id=":B1_w1" function="walkingarea">
        <lane id=":B1_w1_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="354.80,358.80 356.80,358.80 358.80,356.80 358.80,354.80 357.58,354.91 356.58,355.24 355.80,355.80 355.24,356.58 354.91,357.58"/>
    </edge>
    <edge id=":B1_w2" function="walkingarea">
        <lane id=":B1_w2_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="358.80,345.20 358.80,343.20 356.80,341.20 354.80,341.20 354.91,342.42 355.24,343.42 355.80,344.20 356.58,344.76 357.58,345.09"/>
    </edge>
    <edge id=":B1_w3" function="walkingarea">
        <lane id=":B1_w3_0" index="0" allow="pedestrian" speed="2.78" length="3.30" width="4.00" shape="345.20,341.20 343.20,341.20 341.20,343.20 341.20,345.20 342.42,345.09 343.42,344.76 344.20,344.20 344.76,343.42 345.09,342.42"/>
    </edge>
    <edge id=":B1A1.150.00_0" function="internal">
        <lane id=":B1A1.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="204.00,353.20 196.00,353.20"/>
        <lane id=":B1A1.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="204.00,353.20 201.54,352.70 200.00,351.60 198.46,350.50 196.00,350.00"/>
    </edge>
    <edge id=":B1A1.150.00_w0" function="walkingarea">
        <lane id=":B1A1.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="196.00,354.80 196.00,356.80 204.00,356.80 204.00,354.80"/>
    </edge>
    <edge id=":B1B0.150.00_0" function="internal">
        <lane id=":B1B0.150.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="346.80,204.00 346.80,196.00"/>
        <lane id=":B1B0.150.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="346.80,204.00 347.30,201.54 348.40,200.00 349.50,198.46 350.00,196.00"/>
    </edge>
    <edge id=":B1B0.150.00_w0" function="walkingarea">
        <lane id=":B1B0.150.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="345.20,196.00 343.20,196.00 343.20,204.00 345.20,204.00"/>
    </edge>
    <edge id=":bottom0A0.100.00_0" function="internal">
        <lane id=":bottom0A0.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="153.20,96.00 153.20,104.00"/>
        <lane id=":bottom0A0.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="153.20,96.00 152.70,98.46 151.60,100.00 150.50,101.54 150.00,104.00"/>
    </edge>
    <edge id=":bottom0A0.100.00_w0" function="walkingarea">
        <lane id=":bottom0A0.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="154.80,104.00 156.80,104.00 156.80,96.00 154.80,96.00"/>
    </edge>
    <edge id=":bottom1B0.100.00_0" function="internal">
        <lane id=":bottom1B0.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="353.20,96.00 353.20,104.00"/>
        <lane id=":bottom1B0.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="353.20,96.00 352.70,98.46 351.60,100.00 350.50,101.54 350.00,104.00"/>
    </edge>
    <edge id=":bottom1B0.100.00_w0" function="walkingarea">
        <lane id=":bottom1B0.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="354.80,104.00 356.80,104.00 356.80,96.00 354.80,96.00"/>
    </edge>
    <edge id=":left0A0.100.00_0" function="internal">
        <lane id=":left0A0.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="96.00,146.80 104.00,146.80"/>
        <lane id=":left0A0.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="96.00,146.80 98.46,147.30 100.00,148.40 101.54,149.50 104.00,150.00"/>
    </edge>
    <edge id=":left0A0.100.00_w0" function="walkingarea">
        <lane id=":left0A0.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="104.00,145.20 104.00,143.20 96.00,143.20 96.00,145.20"/>
    </edge>
    <edge id=":left1A1.100.00_0" function="internal">
        <lane id=":left1A1.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="96.00,346.80 104.00,346.80"/>
        <lane id=":left1A1.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="96.00,346.80 98.46,347.30 100.00,348.40 101.54,349.50 104.00,350.00"/>
    </edge>
    <edge id=":left1A1.100.00_w0" function="walkingarea">
        <lane id=":left1A1.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="104.00,345.20 104.00,343.20 96.00,343.20 96.00,345.20"/>
    </edge>
    <edge id=":right0B0.100.00_0" function="internal">
        <lane id=":right0B0.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="404.00,153.20 396.00,153.20"/>
        <lane id=":right0B0.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="404.00,153.20 401.54,152.70 400.00,151.60 398.46,150.50 396.00,150.00"/>
    </edge>
    <edge id=":right0B0.100.00_w0" function="walkingarea">
        <lane id=":right0B0.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="396.00,154.80 396.00,156.80 404.00,156.80 404.00,154.80"/>
    </edge>
    <edge id=":right1B1.100.00_0" function="internal">
        <lane id=":right1B1.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="404.00,353.20 396.00,353.20"/>
        <lane id=":right1B1.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="404.00,353.20 401.54,352.70 400.00,351.60 398.46,350.50 396.00,350.00"/>
    </edge>
    <edge id=":right1B1.100.00_w0" function="walkingarea">
        <lane id=":right1B1.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="396.00,354.80 396.00,356.80 404.00,356.80 404.00,354.80"/>
    </edge>
    <edge id=":top0A1.100.00_0" function="internal">
        <lane id=":top0A1.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="146.80,404.00 146.80,396.00"/>
        <lane id=":top0A1.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="146.80,404.00 147.30,401.54 148.40,400.00 149.50,398.46 150.00,396.00"/>
    </edge>
    <edge id=":top0A1.100.00_w0" function="walkingarea">
        <lane id=":top0A1.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="145.20,396.00 143.20,396.00 143.20,404.00 145.20,404.00"/>
    </edge>
    <edge id=":top1B1.100.00_0" function="internal">
        <lane id=":top1B1.100.00_0_0" index="0" disallow="pedestrian" speed="13.89" length="8.40" shape="346.80,404.00 346.80,396.00"/>
        <lane id=":top1B1.100.00_0_1" index="1" disallow="pedestrian" speed="13.89" length="8.40" shape="346.80,404.00 347.30,401.54 348.40,400.00 349.50,398.46 350.00,396.00"/>
    </edge>
    <edge id=":top1B1.100.00_w0" function="walkingarea">
        <lane id=":top1B1.100.00_w0_0" index="0" allow="pedestrian" speed="2.78" length="8.00" width="2.00" shape="345.20,396.00 343.20,396.00 343.20,404.00 345.20,404.00"/>
    </edge>

    <edge id="A0A1" from="A0" to="A0A1.150.00" priority="-1" shape="151.60,150.00 151.60,300.00">
        <lane id="A0A1_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="155.80,158.80 155.80,296.00"/>
        <lane id="A0A1_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="153.20,158.80 153.20,296.00"/>
    </edge>
    <edge id="A0A1.150.00" from="A0A1.150.00" to="A1" priority="-1" shape="148.40,300.00 148.40,350.00">
        <lane id="A0A1.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="155.80,304.00 155.80,341.20"/>
        <lane id="A0A1.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="153.20,304.00 153.20,341.20"/>
        <lane id="A0A1.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="150.00,304.00 150.00,341.20"/>
    </edge>
    <edge id="A0B0" from="A0" to="A0B0.150.00" priority="-1" shape="150.00,148.40 300.00,148.40">
        <lane id="A0B0_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="158.80,144.20 296.00,144.20"/>
        <lane id="A0B0_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="158.80,146.80 296.00,146.80"/>
    </edge>
    <edge id="A0B0.150.00" from="A0B0.150.00" to="B0" priority="-1" shape="300.00,151.60 350.00,151.60">
        <lane id="A0B0.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="304.00,144.20 341.20,144.20"/>
        <lane id="A0B0.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="304.00,146.80 341.20,146.80"/>
        <lane id="A0B0.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="304.00,150.00 341.20,150.00"/>
    </edge>
    <edge id="A0bottom0" from="A0" to="bottom0" priority="-1" shape="148.40,150.00 148.40,0.00">
        <lane id="A0bottom0_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="144.20,141.20 144.20,0.00"/>
        <lane id="A0bottom0_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="146.80,141.20 146.80,0.00"/>
    </edge>
    <edge id="A0left0" from="A0" to="left0" priority="-1" shape="150.00,151.60 0.00,151.60">
        <lane id="A0left0_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="141.20,155.80 0.00,155.80"/>
        <lane id="A0left0_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="141.20,153.20 0.00,153.20"/>
    </edge>
    <edge id="A1A0" from="A1" to="A1A0.150.00" priority="-1" shape="148.40,350.00 148.40,200.00">
        <lane id="A1A0_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="144.20,341.20 144.20,204.00"/>
        <lane id="A1A0_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="146.80,341.20 146.80,204.00"/>
    </edge>
    <edge id="A1A0.150.00" from="A1A0.150.00" to="A0" priority="-1" shape="151.60,200.00 151.60,150.00">
        <lane id="A1A0.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="144.20,196.00 144.20,158.80"/>
        <lane id="A1A0.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="146.80,196.00 146.80,158.80"/>
        <lane id="A1A0.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="150.00,196.00 150.00,158.80"/>
    </edge>
    <edge id="A1B1" from="A1" to="A1B1.150.00" priority="-1" shape="150.00,348.40 300.00,348.40">
        <lane id="A1B1_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="158.80,344.20 296.00,344.20"/>
        <lane id="A1B1_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="158.80,346.80 296.00,346.80"/>
    </edge>
    <edge id="A1B1.150.00" from="A1B1.150.00" to="B1" priority="-1" shape="300.00,351.60 350.00,351.60">
        <lane id="A1B1.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="304.00,344.20 341.20,344.20"/>
        <lane id="A1B1.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="304.00,346.80 341.20,346.80"/>
        <lane id="A1B1.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="304.00,350.00 341.20,350.00"/>
    </edge>
    <edge id="A1left1" from="A1" to="left1" priority="-1" shape="150.00,351.60 0.00,351.60">
        <lane id="A1left1_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="141.20,355.80 0.00,355.80"/>
        <lane id="A1left1_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="141.20,353.20 0.00,353.20"/>
    </edge>
    <edge id="A1top0" from="A1" to="top0" priority="-1" shape="151.60,350.00 151.60,500.00">
        <lane id="A1top0_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="155.80,358.80 155.80,500.00"/>
        <lane id="A1top0_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="153.20,358.80 153.20,500.00"/>
    </edge>
    <edge id="B0A0" from="B0" to="B0A0.150.00" priority="-1" shape="350.00,151.60 200.00,151.60">
        <lane id="B0A0_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="341.20,155.80 204.00,155.80"/>
        <lane id="B0A0_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="341.20,153.20 204.00,153.20"/>
    </edge>
    <edge id="B0A0.150.00" from="B0A0.150.00" to="A0" priority="-1" shape="200.00,148.40 150.00,148.40">
        <lane id="B0A0.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="196.00,155.80 158.80,155.80"/>
        <lane id="B0A0.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="196.00,153.20 158.80,153.20"/>
        <lane id="B0A0.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="196.00,150.00 158.80,150.00"/>
    </edge>
    <edge id="B0B1" from="B0" to="B0B1.150.00" priority="-1" shape="351.60,150.00 351.60,300.00">
        <lane id="B0B1_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="355.80,158.80 355.80,296.00"/>
        <lane id="B0B1_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="353.20,158.80 353.20,296.00"/>
    </edge>
    <edge id="B0B1.150.00" from="B0B1.150.00" to="B1" priority="-1" shape="348.40,300.00 348.40,350.00">
        <lane id="B0B1.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="355.80,304.00 355.80,341.20"/>
        <lane id="B0B1.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="353.20,304.00 353.20,341.20"/>
        <lane id="B0B1.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="350.00,304.00 350.00,341.20"/>
    </edge>
    <edge id="B0bottom1" from="B0" to="bottom1" priority="-1" shape="348.40,150.00 348.40,0.00">
        <lane id="B0bottom1_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="344.20,141.20 344.20,0.00"/>
        <lane id="B0bottom1_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="346.80,141.20 346.80,0.00"/>
    </edge>
    <edge id="B0right0" from="B0" to="right0" priority="-1" shape="350.00,148.40 500.00,148.40">
        <lane id="B0right0_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="358.80,144.20 500.00,144.20"/>
        <lane id="B0right0_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="358.80,146.80 500.00,146.80"/>
    </edge>
    <edge id="B1A1" from="B1" to="B1A1.150.00" priority="-1" shape="350.00,351.60 200.00,351.60">
        <lane id="B1A1_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="341.20,355.80 204.00,355.80"/>
        <lane id="B1A1_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="341.20,353.20 204.00,353.20"/>
    </edge>
    <edge id="B1A1.150.00" from="B1A1.150.00" to="A1" priority="-1" shape="200.00,348.40 150.00,348.40">
        <lane id="B1A1.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="196.00,355.80 158.80,355.80"/>
        <lane id="B1A1.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="196.00,353.20 158.80,353.20"/>
        <lane id="B1A1.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="196.00,350.00 158.80,350.00"/>
    </edge>
    <edge id="B1B0" from="B1" to="B1B0.150.00" priority="-1" shape="348.40,350.00 348.40,200.00">
        <lane id="B1B0_0" index="0" allow="pedestrian" speed="13.89" length="137.20" width="2.00" shape="344.20,341.20 344.20,204.00"/>
        <lane id="B1B0_1" index="1" disallow="pedestrian" speed="13.89" length="137.20" shape="346.80,341.20 346.80,204.00"/>
    </edge>
    <edge id="B1B0.150.00" from="B1B0.150.00" to="B0" priority="-1" shape="351.60,200.00 351.60,150.00">
        <lane id="B1B0.150.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="344.20,196.00 344.20,158.80"/>
        <lane id="B1B0.150.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="346.80,196.00 346.80,158.80"/>
        <lane id="B1B0.150.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="350.00,196.00 350.00,158.80"/>
    </edge>
    <edge id="B1right1" from="B1" to="right1" priority="-1" shape="350.00,348.40 500.00,348.40">
        <lane id="B1right1_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="358.80,344.20 500.00,344.20"/>
        <lane id="B1right1_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="358.80,346.80 500.00,346.80"/>
    </edge>
    <edge id="B1top1" from="B1" to="top1" priority="-1" shape="351.60,350.00 351.60,500.00">
        <lane id="B1top1_0" index="0" allow="pedestrian" speed="13.89" length="141.20" width="2.00" shape="355.80,358.80 355.80,500.00"/>
        <lane id="B1top1_1" index="1" disallow="pedestrian" speed="13.89" length="141.20" shape="353.20,358.80 353.20,500.00"/>
    </edge>
    <edge id="bottom0A0" from="bottom0" to="bottom0A0.100.00" priority="-1" shape="151.60,0.00 151.60,100.00">
        <lane id="bottom0A0_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="155.80,0.00 155.80,96.00"/>
        <lane id="bottom0A0_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="153.20,0.00 153.20,96.00"/>
    </edge>
    <edge id="bottom0A0.100.00" from="bottom0A0.100.00" to="A0" priority="-1" shape="148.40,100.00 148.40,150.00">
        <lane id="bottom0A0.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="155.80,104.00 155.80,141.20"/>
        <lane id="bottom0A0.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="153.20,104.00 153.20,141.20"/>
        <lane id="bottom0A0.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="150.00,104.00 150.00,141.20"/>
    </edge>
    <edge id="bottom1B0" from="bottom1" to="bottom1B0.100.00" priority="-1" shape="351.60,0.00 351.60,100.00">
        <lane id="bottom1B0_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="355.80,0.00 355.80,96.00"/>
        <lane id="bottom1B0_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="353.20,0.00 353.20,96.00"/>
    </edge>
    <edge id="bottom1B0.100.00" from="bottom1B0.100.00" to="B0" priority="-1" shape="348.40,100.00 348.40,150.00">
        <lane id="bottom1B0.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="355.80,104.00 355.80,141.20"/>
        <lane id="bottom1B0.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="353.20,104.00 353.20,141.20"/>
        <lane id="bottom1B0.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="350.00,104.00 350.00,141.20"/>
    </edge>
    <edge id="left0A0" from="left0" to="left0A0.100.00" priority="-1" shape="0.00,148.40 100.00,148.40">
        <lane id="left0A0_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="0.00,144.20 96.00,144.20"/>
        <lane id="left0A0_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="0.00,146.80 96.00,146.80"/>
    </edge>
    <edge id="left0A0.100.00" from="left0A0.100.00" to="A0" priority="-1" shape="100.00,151.60 150.00,151.60">
        <lane id="left0A0.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="104.00,144.20 141.20,144.20"/>
        <lane id="left0A0.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="104.00,146.80 141.20,146.80"/>
        <lane id="left0A0.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="104.00,150.00 141.20,150.00"/>
    </edge>
    <edge id="left1A1" from="left1" to="left1A1.100.00" priority="-1" shape="0.00,348.40 100.00,348.40">
        <lane id="left1A1_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="0.00,344.20 96.00,344.20"/>
        <lane id="left1A1_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="0.00,346.80 96.00,346.80"/>
    </edge>
    <edge id="left1A1.100.00" from="left1A1.100.00" to="A1" priority="-1" shape="100.00,351.60 150.00,351.60">
        <lane id="left1A1.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="104.00,344.20 141.20,344.20"/>
        <lane id="left1A1.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="104.00,346.80 141.20,346.80"/>
        <lane id="left1A1.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="104.00,350.00 141.20,350.00"/>
    </edge>
    <edge id="right0B0" from="right0" to="right0B0.100.00" priority="-1" shape="500.00,151.60 400.00,151.60">
        <lane id="right0B0_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="500.00,155.80 404.00,155.80"/>
        <lane id="right0B0_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="500.00,153.20 404.00,153.20"/>
    </edge>
    <edge id="right0B0.100.00" from="right0B0.100.00" to="B0" priority="-1" shape="400.00,148.40 350.00,148.40">
        <lane id="right0B0.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="396.00,155.80 358.80,155.80"/>
        <lane id="right0B0.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="396.00,153.20 358.80,153.20"/>
        <lane id="right0B0.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="396.00,150.00 358.80,150.00"/>
    </edge>
    <edge id="right1B1" from="right1" to="right1B1.100.00" priority="-1" shape="500.00,351.60 400.00,351.60">
        <lane id="right1B1_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="500.00,355.80 404.00,355.80"/>
        <lane id="right1B1_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="500.00,353.20 404.00,353.20"/>
    </edge>
    <edge id="right1B1.100.00" from="right1B1.100.00" to="B1" priority="-1" shape="400.00,348.40 350.00,348.40">
        <lane id="right1B1.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="396.00,355.80 358.80,355.80"/>
        <lane id="right1B1.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="396.00,353.20 358.80,353.20"/>
        <lane id="right1B1.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="396.00,350.00 358.80,350.00"/>
    </edge>
    <edge id="top0A1" from="top0" to="top0A1.100.00" priority="-1" shape="148.40,500.00 148.40,400.00">
        <lane id="top0A1_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="144.20,500.00 144.20,404.00"/>
        <lane id="top0A1_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="146.80,500.00 146.80,404.00"/>
    </edge>
    <edge id="top0A1.100.00" from="top0A1.100.00" to="A1" priority="-1" shape="151.60,400.00 151.60,350.00">
        <lane id="top0A1.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="144.20,396.00 144.20,358.80"/>
        <lane id="top0A1.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="146.80,396.00 146.80,358.80"/>
        <lane id="top0A1.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="150.00,396.00 150.00,358.80"/>
    </edge>
    <edge id="top1B1" from="top1" to="top1B1.100.00" priority="-1" shape="348.40,500.00 348.40,400.00">
        <lane id="top1B1_0" index="0" allow="pedestrian" speed="13.89" length="96.00" width="2.00" shape="344.20,500.00 344.20,404.00"/>
        <lane id="top1B1_1" index="1" disallow="pedestrian" speed="13.89" length="96.00" shape="346.80,500.00 346.80,404.00"/>
    </edge>
    <edge id="top1B1.100.00" from="top1B1.100.00" to="B1" priority="-1" shape="351.60,400.00 351.60,350.00">
        <lane id="top1B1.100.00_0" index="0" allow="pedestrian" speed="13.89" length="37.20" width="2.00" shape="344.20,396.00 344.20,358.80"/>
        <lane id="top1B1.100.00_1" index="1" disallow="pedestrian" speed="13.89" length="37.20" shape="346.80,396.00 346.80,358.80"/>
        <lane id="top1B1.100.00_2" index="2" disallow="pedestrian" speed="13.89" length="37.20" shape="350.00,396.00 350.00,358.80"/>
    </edge>

    <tlLogic id="A0" type="static" programID="0" offset="0">
        <phase duration="28" state="gGgrrrgGgrrrrGrG"/>
        <phase duration="5"  state="gGgrrrgGgrrrrrrr"/>
        <phase duration="3"  state="yygrrryygrrrrrrr"/>
        <phase duration="6"  state="rrGrrrrrGrrrrrrr"/>
        <phase duration="3"  state="rryrrrrryrrrrrrr"/>
        <phase duration="28" state="rrrgGgrrrgGgGrGr"/>
        <phase duration="5"  state="rrrgGgrrrgGgrrrr"/>
        <phase duration="3"  state="rrryygrrryygrrrr"/>
        <phase duration="6"  state="rrrrrGrrrrrGrrrr"/>
        <phase duration="3"  state="rrrrryrrrrryrrrr"/>
    </tlLogic>
    <tlLogic id="A1" type="static" programID="0" offset="0">
        <phase duration="28" state="gGgrrrgGgrrrrGrG"/>
        <phase duration="5"  state="gGgrrrgGgrrrrrrr"/>
        <phase duration="3"  state="yygrrryygrrrrrrr"/>
        <phase duration="6"  state="rrGrrrrrGrrrrrrr"/>
        <phase duration="3"  state="rryrrrrryrrrrrrr"/>
        <phase duration="28" state="rrrgGgrrrgGgGrGr"/>
        <phase duration="5"  state="rrrgGgrrrgGgrrrr"/>
        <phase duration="3"  state="rrryygrrryygrrrr"/>
        <phase duration="6"  state="rrrrrGrrrrrGrrrr"/>
        <phase duration="3"  state="rrrrryrrrrryrrrr"/>
    </tlLogic>
    <tlLogic id="B0" type="static" programID="0" offset="0">
        <phase duration="28" state="gGgrrrgGgrrrrGrG"/>
        <phase duration="5"  state="gGgrrrgGgrrrrrrr"/>
        <phase duration="3"  state="yygrrryygrrrrrrr"/>
        <phase duration="6"  state="rrGrrrrrGrrrrrrr"/>
        <phase duration="3"  state="rryrrrrryrrrrrrr"/>
        <phase duration="28" state="rrrgGgrrrgGgGrGr"/>
        <phase duration="5"  state="rrrgGgrrrgGgrrrr"/>
        <phase duration="3"  state="rrryygrrryygrrrr"/>
        <phase duration="6"  state="rrrrrGrrrrrGrrrr"/>
        <phase duration="3"  state="rrrrryrrrrryrrrr"/>
    </tlLogic>
    <tlLogic id="B1" type="static" programID="0" offset="0">
        <phase duration="28" state="gGgrrrgGgrrrrGrG"/>
        <phase duration="5"  state="gGgrrrgGgrrrrrrr"/>
        <phase duration="3"  state="yygrrryygrrrrrrr"/>
        <phase duration="6"  state="rrGrrrrrGrrrrrrr"/>
        <phase duration="3"  state="rryrrrrryrrrrrrr"/>
        <phase duration="28" state="rrrgGgrrrgGgGrGr"/>
        <phase duration="5"  state="rrrgGgrrrgGgrrrr"/>
        <phase duration="3"  state="rrryygrrryygrrrr"/>
        <phase duration="6"  state="rrrrrGrrrrrGrrrr"/>
        <phase duration="3"  state="rrrrryrrrrryrrrr"/>
    </tlLogic>

    <junction id="A0" type="traffic_light" x="150.00" y="150.00" incLanes="A1A0.150.00_0 A1A0.150.00_1 A1A0.150.00_2 B0A0.150.00_0 B0A0.150.00_1 B0A0.150.00_2 bottom0A0.100.00_0 bottom0A0.100.00_1 bottom0A0.100.00_2 left0A0.100.00_0 left0A0.100.00_1 left0A0.100.00_2 :A0_w1_0 :A0_w2_0 :A0_w3_0 :A0_w0_0" intLanes=":A0_12_0 :A0_1_0 :A0_13_0 :A0_14_0 :A0_4_0 :A0_15_0 :A0_16_0 :A0_7_0 :A0_17_0 :A0_18_0 :A0_10_0 :A0_19_0 :A0_c0_0 :A0_c1_0 :A0_c2_0 :A0_c3_0" shape="143.20,158.80 156.80,158.80 157.02,157.69 157.30,157.30 157.69,157.02 158.19,156.86 158.80,156.80 158.80,143.20 157.69,142.98 157.30,142.70 157.02,142.31 156.86,141.81 156.80,141.20 143.20,141.20 142.98,142.31 142.70,142.70 142.31,142.98 141.81,143.14 141.20,143.20 141.20,156.80 142.31,157.02 142.70,157.30 142.98,157.69 143.14,158.19">
        <request index="0"  response="1001000000000000" foes="1001000100010000" cont="1"/>
        <request index="1"  response="0101101000100000" foes="0101111100110000" cont="0"/>
        <request index="2"  response="0011100011100000" foes="0011110011110000" cont="1"/>
        <request index="3"  response="0011000010000000" foes="0011100010000000" cont="1"/>
        <request index="4"  response="1010000110000111" foes="1010100110000111" cont="0"/>
        <request index="5"  response="0110011110000110" foes="0110011110000110" cont="1"/>
        <request index="6"  response="0110000000000000" foes="0110010000000100" cont="1"/>
        <request index="7"  response="0101100000101000" foes="0101110000111100" cont="0"/>
        <request index="8"  response="1100100000100011" foes="1100110000110011" cont="1"/>
        <request index="9"  response="1100000000000010" foes="1100000000100010" cont="1"/>
        <request index="10" response="1010000111000110" foes="1010000111100110" cont="0"/>
        <request index="11" response="1001000110011110" foes="1001000110011110" cont="1"/>
        <request index="12" response="0000000000000000" foes="0000100010001111" cont="0"/>
        <request index="13" response="0000000000000000" foes="0000010001111100" cont="0"/>
        <request index="14" response="0000000000000000" foes="0000001111100010" cont="0"/>
        <request index="15" response="0000000000000000" foes="0000111100010001" cont="0"/>
    </junction>
    <junction id="A0A1.150.00" type="priority" x="150.00" y="300.00" incLanes="A0A1_0 A0A1_1" intLanes=":A0A1.150.00_0_0 :A0A1.150.00_0_1" shape="148.40,304.00 156.80,304.00 156.80,296.00 151.60,296.00 150.77,299.03 149.23,300.97 148.64,302.21">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="A0B0.150.00" type="priority" x="300.00" y="150.00" incLanes="A0B0_0 A0B0_1" intLanes=":A0B0.150.00_0_0 :A0B0.150.00_0_1" shape="304.00,151.60 304.00,143.20 296.00,143.20 296.00,148.40 299.03,149.23 300.97,150.77 302.21,151.36">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="A1" type="traffic_light" x="150.00" y="350.00" incLanes="top0A1.100.00_0 top0A1.100.00_1 top0A1.100.00_2 B1A1.150.00_0 B1A1.150.00_1 B1A1.150.00_2 A0A1.150.00_0 A0A1.150.00_1 A0A1.150.00_2 left1A1.100.00_0 left1A1.100.00_1 left1A1.100.00_2 :A1_w1_0 :A1_w2_0 :A1_w3_0 :A1_w0_0" intLanes=":A1_12_0 :A1_1_0 :A1_13_0 :A1_14_0 :A1_4_0 :A1_15_0 :A1_16_0 :A1_7_0 :A1_17_0 :A1_18_0 :A1_10_0 :A1_19_0 :A1_c0_0 :A1_c1_0 :A1_c2_0 :A1_c3_0" shape="143.20,358.80 156.80,358.80 157.02,357.69 157.30,357.30 157.69,357.02 158.19,356.86 158.80,356.80 158.80,343.20 157.69,342.98 157.30,342.70 157.02,342.31 156.86,341.81 156.80,341.20 143.20,341.20 142.98,342.31 142.70,342.70 142.31,342.98 141.81,343.14 141.20,343.20 141.20,356.80 142.31,357.02 142.70,357.30 142.98,357.69 143.14,358.19">
        <request index="0"  response="1001000000000000" foes="1001000100010000" cont="1"/>
        <request index="1"  response="0101101000100000" foes="0101111100110000" cont="0"/>
        <request index="2"  response="0011100011100000" foes="0011110011110000" cont="1"/>
        <request index="3"  response="0011000010000000" foes="0011100010000000" cont="1"/>
        <request index="4"  response="1010000110000111" foes="1010100110000111" cont="0"/>
        <request index="5"  response="0110011110000110" foes="0110011110000110" cont="1"/>
        <request index="6"  response="0110000000000000" foes="0110010000000100" cont="1"/>
        <request index="7"  response="0101100000101000" foes="0101110000111100" cont="0"/>
        <request index="8"  response="1100100000100011" foes="1100110000110011" cont="1"/>
        <request index="9"  response="1100000000000010" foes="1100000000100010" cont="1"/>
        <request index="10" response="1010000111000110" foes="1010000111100110" cont="0"/>
        <request index="11" response="1001000110011110" foes="1001000110011110" cont="1"/>
        <request index="12" response="0000000000000000" foes="0000100010001111" cont="0"/>
        <request index="13" response="0000000000000000" foes="0000010001111100" cont="0"/>
        <request index="14" response="0000000000000000" foes="0000001111100010" cont="0"/>
        <request index="15" response="0000000000000000" foes="0000111100010001" cont="0"/>
    </junction>
    <junction id="A1A0.150.00" type="priority" x="150.00" y="200.00" incLanes="A1A0_0 A1A0_1" intLanes=":A1A0.150.00_0_0 :A1A0.150.00_0_1" shape="143.20,204.00 148.40,204.00 149.23,200.97 150.77,199.03 151.36,197.79 151.60,196.00 143.20,196.00">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="A1B1.150.00" type="priority" x="300.00" y="350.00" incLanes="A1B1_0 A1B1_1" intLanes=":A1B1.150.00_0_0 :A1B1.150.00_0_1" shape="304.00,351.60 304.00,343.20 296.00,343.20 296.00,348.40 299.03,349.23 300.97,350.77 302.21,351.36">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="B0" type="traffic_light" x="350.00" y="150.00" incLanes="B1B0.150.00_0 B1B0.150.00_1 B1B0.150.00_2 right0B0.100.00_0 right0B0.100.00_1 right0B0.100.00_2 bottom1B0.100.00_0 bottom1B0.100.00_1 bottom1B0.100.00_2 A0B0.150.00_0 A0B0.150.00_1 A0B0.150.00_2 :B0_w1_0 :B0_w2_0 :B0_w3_0 :B0_w0_0" intLanes=":B0_12_0 :B0_1_0 :B0_13_0 :B0_14_0 :B0_4_0 :B0_15_0 :B0_16_0 :B0_7_0 :B0_17_0 :B0_18_0 :B0_10_0 :B0_19_0 :B0_c0_0 :B0_c1_0 :B0_c2_0 :B0_c3_0" shape="343.20,158.80 356.80,158.80 357.02,157.69 357.30,157.30 357.69,157.02 358.19,156.86 358.80,156.80 358.80,143.20 357.69,142.98 357.30,142.70 357.02,142.31 356.86,141.81 356.80,141.20 343.20,141.20 342.98,142.31 342.70,142.70 342.31,142.98 341.81,143.14 341.20,143.20 341.20,156.80 342.31,157.02 342.70,157.30 342.98,157.69 343.14,158.19">
        <request index="0"  response="1001000000000000" foes="1001000100010000" cont="1"/>
        <request index="1"  response="0101101000100000" foes="0101111100110000" cont="0"/>
        <request index="2"  response="0011100011100000" foes="0011110011110000" cont="1"/>
        <request index="3"  response="0011000010000000" foes="0011100010000000" cont="1"/>
        <request index="4"  response="1010000110000111" foes="1010100110000111" cont="0"/>
        <request index="5"  response="0110011110000110" foes="0110011110000110" cont="1"/>
        <request index="6"  response="0110000000000000" foes="0110010000000100" cont="1"/>
        <request index="7"  response="0101100000101000" foes="0101110000111100" cont="0"/>
        <request index="8"  response="1100100000100011" foes="1100110000110011" cont="1"/>
        <request index="9"  response="1100000000000010" foes="1100000000100010" cont="1"/>
        <request index="10" response="1010000111000110" foes="1010000111100110" cont="0"/>
        <request index="11" response="1001000110011110" foes="1001000110011110" cont="1"/>
        <request index="12" response="0000000000000000" foes="0000100010001111" cont="0"/>
        <request index="13" response="0000000000000000" foes="0000010001111100" cont="0"/>
        <request index="14" response="0000000000000000" foes="0000001111100010" cont="0"/>
        <request index="15" response="0000000000000000" foes="0000111100010001" cont="0"/>
    </junction>
    <junction id="B0A0.150.00" type="priority" x="200.00" y="150.00" incLanes="B0A0_0 B0A0_1" intLanes=":B0A0.150.00_0_0 :B0A0.150.00_0_1" shape="204.00,156.80 204.00,151.60 200.97,150.77 199.03,149.23 197.79,148.64 196.00,148.40 196.00,156.80">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="B0B1.150.00" type="priority" x="350.00" y="300.00" incLanes="B0B1_0 B0B1_1" intLanes=":B0B1.150.00_0_0 :B0B1.150.00_0_1" shape="348.40,304.00 356.80,304.00 356.80,296.00 351.60,296.00 350.77,299.03 349.23,300.97 348.64,302.21">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="B1" type="traffic_light" x="350.00" y="350.00" incLanes="top1B1.100.00_0 top1B1.100.00_1 top1B1.100.00_2 right1B1.100.00_0 right1B1.100.00_1 right1B1.100.00_2 B0B1.150.00_0 B0B1.150.00_1 B0B1.150.00_2 A1B1.150.00_0 A1B1.150.00_1 A1B1.150.00_2 :B1_w1_0 :B1_w2_0 :B1_w3_0 :B1_w0_0" intLanes=":B1_12_0 :B1_1_0 :B1_13_0 :B1_14_0 :B1_4_0 :B1_15_0 :B1_16_0 :B1_7_0 :B1_17_0 :B1_18_0 :B1_10_0 :B1_19_0 :B1_c0_0 :B1_c1_0 :B1_c2_0 :B1_c3_0" shape="343.20,358.80 356.80,358.80 357.02,357.69 357.30,357.30 357.69,357.02 358.19,356.86 358.80,356.80 358.80,343.20 357.69,342.98 357.30,342.70 357.02,342.31 356.86,341.81 356.80,341.20 343.20,341.20 342.98,342.31 342.70,342.70 342.31,342.98 341.81,343.14 341.20,343.20 341.20,356.80 342.31,357.02 342.70,357.30 342.98,357.69 343.14,358.19">
        <request index="0"  response="1001000000000000" foes="1001000100010000" cont="1"/>
        <request index="1"  response="0101101000100000" foes="0101111100110000" cont="0"/>
        <request index="2"  response="0011100011100000" foes="0011110011110000" cont="1"/>
        <request index="3"  response="0011000010000000" foes="0011100010000000" cont="1"/>
        <request index="4"  response="1010000110000111" foes="1010100110000111" cont="0"/>
        <request index="5"  response="0110011110000110" foes="0110011110000110" cont="1"/>
        <request index="6"  response="0110000000000000" foes="0110010000000100" cont="1"/>
        <request index="7"  response="0101100000101000" foes="0101110000111100" cont="0"/>
        <request index="8"  response="1100100000100011" foes="1100110000110011" cont="1"/>
        <request index="9"  response="1100000000000010" foes="1100000000100010" cont="1"/>
        <request index="10" response="1010000111000110" foes="1010000111100110" cont="0"/>
        <request index="11" response="1001000110011110" foes="1001000110011110" cont="1"/>
        <request index="12" response="0000000000000000" foes="0000100010001111" cont="0"/>
        <request index="13" response="0000000000000000" foes="0000010001111100" cont="0"/>
        <request index="14" response="0000000000000000" foes="0000001111100010" cont="0"/>
        <request index="15" response="0000000000000000" foes="0000111100010001" cont="0"/>
    </junction>
    <junction id="B1A1.150.00" type="priority" x="200.00" y="350.00" incLanes="B1A1_0 B1A1_1" intLanes=":B1A1.150.00_0_0 :B1A1.150.00_0_1" shape="204.00,356.80 204.00,351.60 200.97,350.77 199.03,349.23 197.79,348.64 196.00,348.40 196.00,356.80">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="B1B0.150.00" type="priority" x="350.00" y="200.00" incLanes="B1B0_0 B1B0_1" intLanes=":B1B0.150.00_0_0 :B1B0.150.00_0_1" shape="343.20,204.00 348.40,204.00 349.23,200.97 350.77,199.03 351.36,197.79 351.60,196.00 343.20,196.00">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="bottom0" type="dead_end" x="150.00" y="0.00" incLanes="A0bottom0_0 A0bottom0_1" intLanes="" shape="151.60,0.00 143.20,0.00 148.40,0.00" fringe="outer"/>
    <junction id="bottom0A0.100.00" type="priority" x="150.00" y="100.00" incLanes="bottom0A0_0 bottom0A0_1" intLanes=":bottom0A0.100.00_0_0 :bottom0A0.100.00_0_1" shape="148.40,104.00 156.80,104.00 156.80,96.00 151.60,96.00 150.77,99.03 149.23,100.97 148.64,102.21">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="bottom1" type="dead_end" x="350.00" y="0.00" incLanes="B0bottom1_0 B0bottom1_1" intLanes="" shape="351.60,0.00 343.20,0.00 348.40,0.00" fringe="outer"/>
    <junction id="bottom1B0.100.00" type="priority" x="350.00" y="100.00" incLanes="bottom1B0_0 bottom1B0_1" intLanes=":bottom1B0.100.00_0_0 :bottom1B0.100.00_0_1" shape="348.40,104.00 356.80,104.00 356.80,96.00 351.60,96.00 350.77,99.03 349.23,100.97 348.64,102.21">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="left0" type="dead_end" x="0.00" y="150.00" incLanes="A0left0_0 A0left0_1" intLanes="" shape="0.00,148.40 0.00,156.80 0.00,151.60" fringe="outer"/>
    <junction id="left0A0.100.00" type="priority" x="100.00" y="150.00" incLanes="left0A0_0 left0A0_1" intLanes=":left0A0.100.00_0_0 :left0A0.100.00_0_1" shape="104.00,151.60 104.00,143.20 96.00,143.20 96.00,148.40 99.03,149.23 100.97,150.77 102.21,151.36">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="left1" type="dead_end" x="0.00" y="350.00" incLanes="A1left1_0 A1left1_1" intLanes="" shape="0.00,348.40 0.00,356.80 0.00,351.60" fringe="outer"/>
    <junction id="left1A1.100.00" type="priority" x="100.00" y="350.00" incLanes="left1A1_0 left1A1_1" intLanes=":left1A1.100.00_0_0 :left1A1.100.00_0_1" shape="104.00,351.60 104.00,343.20 96.00,343.20 96.00,348.40 99.03,349.23 100.97,350.77 102.21,351.36">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="right0" type="dead_end" x="500.00" y="150.00" incLanes="B0right0_0 B0right0_1" intLanes="" shape="500.00,151.60 500.00,143.20 500.00,148.40" fringe="outer"/>
    <junction id="right0B0.100.00" type="priority" x="400.00" y="150.00" incLanes="right0B0_0 right0B0_1" intLanes=":right0B0.100.00_0_0 :right0B0.100.00_0_1" shape="404.00,156.80 404.00,151.60 400.97,150.77 399.03,149.23 397.79,148.64 396.00,148.40 396.00,156.80">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="right1" type="dead_end" x="500.00" y="350.00" incLanes="B1right1_0 B1right1_1" intLanes="" shape="500.00,351.60 500.00,343.20 500.00,348.40" fringe="outer"/>
    <junction id="right1B1.100.00" type="priority" x="400.00" y="350.00" incLanes="right1B1_0 right1B1_1" intLanes=":right1B1.100.00_0_0 :right1B1.100.00_0_1" shape="404.00,356.80 404.00,351.60 400.97,350.77 399.03,349.23 397.79,348.64 396.00,348.40 396.00,356.80">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="top0" type="dead_end" x="150.00" y="500.00" incLanes="A1top0_0 A1top0_1" intLanes="" shape="148.40,500.00 156.80,500.00 151.60,500.00" fringe="outer"/>
    <junction id="top0A1.100.00" type="priority" x="150.00" y="400.00" incLanes="top0A1_0 top0A1_1" intLanes=":top0A1.100.00_0_0 :top0A1.100.00_0_1" shape="143.20,404.00 148.40,404.00 149.23,400.97 150.77,399.03 151.36,397.79 151.60,396.00 143.20,396.00">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>
    <junction id="top1" type="dead_end" x="350.00" y="500.00" incLanes="B1top1_0 B1top1_1" intLanes="" shape="348.40,500.00 356.80,500.00 351.60,500.00" fringe="outer"/>
    <junction id="top1B1.100.00" type="priority" x="350.00" y="400.00" incLanes="top1B1_0 top1B1_1" intLanes=":top1B1.100.00_0_0 :top1B1.100.00_0_1" shape="343.20,404.00 348.40,404.00 349.23,400.97 350.77,399.03 351.36,397.79 351.60,396.00 343.20,396.00">
        <request index="0" response="00" foes="00" cont="0"/>
        <request index="1" response="00" foes="00" cont="0"/>
    </junction>

    <junction id=":A0_12_0" type="internal" x="145.20" y="154.48" incLanes=":A0_0_0" intLanes=":A0_4_0 :A0_8_0 :A0_c0_0 :A0_c3_0"/>
    <junction id=":A0_13_0" type="internal" x="150.66" y="153.29" incLanes=":A0_2_0 bottom0A0.100.00_1" intLanes=":A0_4_0 :A0_5_0 :A0_6_0 :A0_7_0 :A0_10_0 :A0_11_0 :A0_c0_0 :A0_c1_0"/>
    <junction id=":A0_14_0" type="internal" x="154.48" y="154.80" incLanes=":A0_3_0" intLanes=":A0_7_0 :A0_11_0 :A0_c0_0 :A0_c1_0"/>
    <junction id=":A0_15_0" type="internal" x="153.29" y="149.34" incLanes=":A0_5_0 left0A0.100.00_1" intLanes=":A0_1_0 :A0_2_0 :A0_7_0 :A0_8_0 :A0_9_0 :A0_10_0 :A0_c1_0 :A0_c2_0"/>
    <junction id=":A0_16_0" type="internal" x="154.80" y="145.52" incLanes=":A0_6_0" intLanes=":A0_2_0 :A0_10_0 :A0_c1_0 :A0_c2_0"/>
    <junction id=":A0_17_0" type="internal" x="149.34" y="146.71" incLanes=":A0_8_0 A1A0.150.00_1" intLanes=":A0_0_0 :A0_1_0 :A0_4_0 :A0_5_0 :A0_10_0 :A0_11_0 :A0_c2_0 :A0_c3_0"/>
    <junction id=":A0_18_0" type="internal" x="145.52" y="145.20" incLanes=":A0_9_0" intLanes=":A0_1_0 :A0_5_0 :A0_c2_0 :A0_c3_0"/>
    <junction id=":A0_19_0" type="internal" x="146.71" y="150.66" incLanes=":A0_11_0 B0A0.150.00_1" intLanes=":A0_1_0 :A0_2_0 :A0_3_0 :A0_4_0 :A0_7_0 :A0_8_0 :A0_c0_0 :A0_c3_0"/>
    <junction id=":A1_12_0" type="internal" x="145.20" y="354.48" incLanes=":A1_0_0" intLanes=":A1_4_0 :A1_8_0 :A1_c0_0 :A1_c3_0"/>
    <junction id=":A1_13_0" type="internal" x="150.66" y="353.29" incLanes=":A1_2_0 A0A1.150.00_1" intLanes=":A1_4_0 :A1_5_0 :A1_6_0 :A1_7_0 :A1_10_0 :A1_11_0 :A1_c0_0 :A1_c1_0"/>
    <junction id=":A1_14_0" type="internal" x="154.48" y="354.80" incLanes=":A1_3_0" intLanes=":A1_7_0 :A1_11_0 :A1_c0_0 :A1_c1_0"/>
    <junction id=":A1_15_0" type="internal" x="153.29" y="349.34" incLanes=":A1_5_0 left1A1.100.00_1" intLanes=":A1_1_0 :A1_2_0 :A1_7_0 :A1_8_0 :A1_9_0 :A1_10_0 :A1_c1_0 :A1_c2_0"/>
    <junction id=":A1_16_0" type="internal" x="154.80" y="345.52" incLanes=":A1_6_0" intLanes=":A1_2_0 :A1_10_0 :A1_c1_0 :A1_c2_0"/>
    <junction id=":A1_17_0" type="internal" x="149.34" y="346.71" incLanes=":A1_8_0 top0A1.100.00_1" intLanes=":A1_0_0 :A1_1_0 :A1_4_0 :A1_5_0 :A1_10_0 :A1_11_0 :A1_c2_0 :A1_c3_0"/>
    <junction id=":A1_18_0" type="internal" x="145.52" y="345.20" incLanes=":A1_9_0" intLanes=":A1_1_0 :A1_5_0 :A1_c2_0 :A1_c3_0"/>
    <junction id=":A1_19_0" type="internal" x="146.71" y="350.66" incLanes=":A1_11_0 B1A1.150.00_1" intLanes=":A1_1_0 :A1_2_0 :A1_3_0 :A1_4_0 :A1_7_0 :A1_8_0 :A1_c0_0 :A1_c3_0"/>
    <junction id=":B0_12_0" type="internal" x="345.20" y="154.48" incLanes=":B0_0_0" intLanes=":B0_4_0 :B0_8_0 :B0_c0_0 :B0_c3_0"/>
    <junction id=":B0_13_0" type="internal" x="350.66" y="153.29" incLanes=":B0_2_0 bottom1B0.100.00_1" intLanes=":B0_4_0 :B0_5_0 :B0_6_0 :B0_7_0 :B0_10_0 :B0_11_0 :B0_c0_0 :B0_c1_0"/>
    <junction id=":B0_14_0" type="internal" x="354.48" y="154.80" incLanes=":B0_3_0" intLanes=":B0_7_0 :B0_11_0 :B0_c0_0 :B0_c1_0"/>
    <junction id=":B0_15_0" type="internal" x="353.29" y="149.34" incLanes=":B0_5_0 A0B0.150.00_1" intLanes=":B0_1_0 :B0_2_0 :B0_7_0 :B0_8_0 :B0_9_0 :B0_10_0 :B0_c1_0 :B0_c2_0"/>
    <junction id=":B0_16_0" type="internal" x="354.80" y="145.52" incLanes=":B0_6_0" intLanes=":B0_2_0 :B0_10_0 :B0_c1_0 :B0_c2_0"/>
    <junction id=":B0_17_0" type="internal" x="349.34" y="146.71" incLanes=":B0_8_0 B1B0.150.00_1" intLanes=":B0_0_0 :B0_1_0 :B0_4_0 :B0_5_0 :B0_10_0 :B0_11_0 :B0_c2_0 :B0_c3_0"/>
    <junction id=":B0_18_0" type="internal" x="345.52" y="145.20" incLanes=":B0_9_0" intLanes=":B0_1_0 :B0_5_0 :B0_c2_0 :B0_c3_0"/>
    <junction id=":B0_19_0" type="internal" x="346.71" y="150.66" incLanes=":B0_11_0 right0B0.100.00_1" intLanes=":B0_1_0 :B0_2_0 :B0_3_0 :B0_4_0 :B0_7_0 :B0_8_0 :B0_c0_0 :B0_c3_0"/>
    <junction id=":B1_12_0" type="internal" x="345.20" y="354.48" incLanes=":B1_0_0" intLanes=":B1_4_0 :B1_8_0 :B1_c0_0 :B1_c3_0"/>
    <junction id=":B1_13_0" type="internal" x="350.66" y="353.29" incLanes=":B1_2_0 B0B1.150.00_1" intLanes=":B1_4_0 :B1_5_0 :B1_6_0 :B1_7_0 :B1_10_0 :B1_11_0 :B1_c0_0 :B1_c1_0"/>
    <junction id=":B1_14_0" type="internal" x="354.48" y="354.80" incLanes=":B1_3_0" intLanes=":B1_7_0 :B1_11_0 :B1_c0_0 :B1_c1_0"/>
    <junction id=":B1_15_0" type="internal" x="353.29" y="349.34" incLanes=":B1_5_0 A1B1.150.00_1" intLanes=":B1_1_0 :B1_2_0 :B1_7_0 :B1_8_0 :B1_9_0 :B1_10_0 :B1_c1_0 :B1_c2_0"/>
    <junction id=":B1_16_0" type="internal" x="354.80" y="345.52" incLanes=":B1_6_0" intLanes=":B1_2_0 :B1_10_0 :B1_c1_0 :B1_c2_0"/>
    <junction id=":B1_17_0" type="internal" x="349.34" y="346.71" incLanes=":B1_8_0 top1B1.100.00_1" intLanes=":B1_0_0 :B1_1_0 :B1_4_0 :B1_5_0 :B1_10_0 :B1_11_0 :B1_c2_0 :B1_c3_0"/>
    <junction id=":B1_18_0" type="internal" x="345.52" y="345.20" incLanes=":B1_9_0" intLanes=":B1_1_0 :B1_5_0 :B1_c2_0 :B1_c3_0"/>
    <junction id=":B1_19_0" type="internal" x="346.71" y="350.66" incLanes=":B1_11_0 right1B1.100.00_1" intLanes=":B1_1_0 :B1_2_0 :B1_3_0 :B1_4_0 :B1_7_0 :B1_8_0 :B1_c0_0 :B1_c3_0"/>

    <connection from="A0A1" to="A0A1.150.00" fromLane="1" toLane="1" via=":A0A1.150.00_0_0" dir="s" state="M"/>
    <connection from="A0A1" to="A0A1.150.00" fromLane="1" toLane="2" via=":A0A1.150.00_0_1" dir="s" state="M"/>
    <connection from="A0A1.150.00" to="A1B1" fromLane="1" toLane="1" via=":A1_6_0" tl="A1" linkIndex="6" dir="r" state="o"/>
    <connection from="A0A1.150.00" to="A1top0" fromLane="1" toLane="1" via=":A1_7_0" tl="A1" linkIndex="7" dir="s" state="o"/>
    <connection from="A0A1.150.00" to="A1left1" fromLane="2" toLane="1" via=":A1_8_0" tl="A1" linkIndex="8" dir="l" state="o"/>
    <connection from="A0B0" to="A0B0.150.00" fromLane="1" toLane="1" via=":A0B0.150.00_0_0" dir="s" state="M"/>
    <connection from="A0B0" to="A0B0.150.00" fromLane="1" toLane="2" via=":A0B0.150.00_0_1" dir="s" state="M"/>
    <connection from="A0B0.150.00" to="B0bottom1" fromLane="1" toLane="1" via=":B0_9_0" tl="B0" linkIndex="9" dir="r" state="o"/>
    <connection from="A0B0.150.00" to="B0right0" fromLane="1" toLane="1" via=":B0_10_0" tl="B0" linkIndex="10" dir="s" state="o"/>
    <connection from="A0B0.150.00" to="B0B1" fromLane="2" toLane="1" via=":B0_11_0" tl="B0" linkIndex="11" dir="l" state="o"/>
    <connection from="A1A0" to="A1A0.150.00" fromLane="1" toLane="1" via=":A1A0.150.00_0_0" dir="s" state="M"/>
    <connection from="A1A0" to="A1A0.150.00" fromLane="1" toLane="2" via=":A1A0.150.00_0_1" dir="s" state="M"/>
    <connection from="A1A0.150.00" to="A0left0" fromLane="1" toLane="1" via=":A0_0_0" tl="A0" linkIndex="0" dir="r" state="o"/>
    <connection from="A1A0.150.00" to="A0bottom0" fromLane="1" toLane="1" via=":A0_1_0" tl="A0" linkIndex="1" dir="s" state="o"/>
    <connection from="A1A0.150.00" to="A0B0" fromLane="2" toLane="1" via=":A0_2_0" tl="A0" linkIndex="2" dir="l" state="o"/>
    <connection from="A1B1" to="A1B1.150.00" fromLane="1" toLane="1" via=":A1B1.150.00_0_0" dir="s" state="M"/>
    <connection from="A1B1" to="A1B1.150.00" fromLane="1" toLane="2" via=":A1B1.150.00_0_1" dir="s" state="M"/>
    <connection from="A1B1.150.00" to="B1B0" fromLane="1" toLane="1" via=":B1_9_0" tl="B1" linkIndex="9" dir="r" state="o"/>
    <connection from="A1B1.150.00" to="B1right1" fromLane="1" toLane="1" via=":B1_10_0" tl="B1" linkIndex="10" dir="s" state="o"/>
    <connection from="A1B1.150.00" to="B1top1" fromLane="2" toLane="1" via=":B1_11_0" tl="B1" linkIndex="11" dir="l" state="o"/>
    <connection from="B0A0" to="B0A0.150.00" fromLane="1" toLane="1" via=":B0A0.150.00_0_0" dir="s" state="M"/>
    <connection from="B0A0" to="B0A0.150.00" fromLane="1" toLane="2" via=":B0A0.150.00_0_1" dir="s" state="M"/>
    <connection from="B0A0.150.00" to="A0A1" fromLane="1" toLane="1" via=":A0_3_0" tl="A0" linkIndex="3" dir="r" state="o"/>
    <connection from="B0A0.150.00" to="A0left0" fromLane="1" toLane="1" via=":A0_4_0" tl="A0" linkIndex="4" dir="s" state="o"/>
    <connection from="B0A0.150.00" to="A0bottom0" fromLane="2" toLane="1" via=":A0_5_0" tl="A0" linkIndex="5" dir="l" state="o"/>
    <connection from="B0B1" to="B0B1.150.00" fromLane="1" toLane="1" via=":B0B1.150.00_0_0" dir="s" state="M"/>
    <connection from="B0B1" to="B0B1.150.00" fromLane="1" toLane="2" via=":B0B1.150.00_0_1" dir="s" state="M"/>
    <connection from="B0B1.150.00" to="B1right1" fromLane="1" toLane="1" via=":B1_6_0" tl="B1" linkIndex="6" dir="r" state="o"/>
    <connection from="B0B1.150.00" to="B1top1" fromLane="1" toLane="1" via=":B1_7_0" tl="B1" linkIndex="7" dir="s" state="o"/>
    <connection from="B0B1.150.00" to="B1A1" fromLane="2" toLane="1" via=":B1_8_0" tl="B1" linkIndex="8" dir="l" state="o"/>
    <connection from="B1A1" to="B1A1.150.00" fromLane="1" toLane="1" via=":B1A1.150.00_0_0" dir="s" state="M"/>
    <connection from="B1A1" to="B1A1.150.00" fromLane="1" toLane="2" via=":B1A1.150.00_0_1" dir="s" state="M"/>
    <connection from="B1A1.150.00" to="A1top0" fromLane="1" toLane="1" via=":A1_3_0" tl="A1" linkIndex="3" dir="r" state="o"/>
    <connection from="B1A1.150.00" to="A1left1" fromLane="1" toLane="1" via=":A1_4_0" tl="A1" linkIndex="4" dir="s" state="o"/>
    <connection from="B1A1.150.00" to="A1A0" fromLane="2" toLane="1" via=":A1_5_0" tl="A1" linkIndex="5" dir="l" state="o"/>
    <connection from="B1B0" to="B1B0.150.00" fromLane="1" toLane="1" via=":B1B0.150.00_0_0" dir="s" state="M"/>
    <connection from="B1B0" to="B1B0.150.00" fromLane="1" toLane="2" via=":B1B0.150.00_0_1" dir="s" state="M"/>
    <connection from="B1B0.150.00" to="B0A0" fromLane="1" toLane="1" via=":B0_0_0" tl="B0" linkIndex="0" dir="r" state="o"/>
    <connection from="B1B0.150.00" to="B0bottom1" fromLane="1" toLane="1" via=":B0_1_0" tl="B0" linkIndex="1" dir="s" state="o"/>
    <connection from="B1B0.150.00" to="B0right0" fromLane="2" toLane="1" via=":B0_2_0" tl="B0" linkIndex="2" dir="l" state="o"/>
    <connection from="bottom0A0" to="bottom0A0.100.00" fromLane="1" toLane="1" via=":bottom0A0.100.00_0_0" dir="s" state="M"/>
    <connection from="bottom0A0" to="bottom0A0.100.00" fromLane="1" toLane="2" via=":bottom0A0.100.00_0_1" dir="s" state="M"/>
    <connection from="bottom0A0.100.00" to="A0B0" fromLane="1" toLane="1" via=":A0_6_0" tl="A0" linkIndex="6" dir="r" state="o"/>
    <connection from="bottom0A0.100.00" to="A0A1" fromLane="1" toLane="1" via=":A0_7_0" tl="A0" linkIndex="7" dir="s" state="o"/>
    <connection from="bottom0A0.100.00" to="A0left0" fromLane="2" toLane="1" via=":A0_8_0" tl="A0" linkIndex="8" dir="l" state="o"/>
    <connection from="bottom1B0" to="bottom1B0.100.00" fromLane="1" toLane="1" via=":bottom1B0.100.00_0_0" dir="s" state="M"/>
    <connection from="bottom1B0" to="bottom1B0.100.00" fromLane="1" toLane="2" via=":bottom1B0.100.00_0_1" dir="s" state="M"/>
    <connection from="bottom1B0.100.00" to="B0right0" fromLane="1" toLane="1" via=":B0_6_0" tl="B0" linkIndex="6" dir="r" state="o"/>
    <connection from="bottom1B0.100.00" to="B0B1" fromLane="1" toLane="1" via=":B0_7_0" tl="B0" linkIndex="7" dir="s" state="o"/>
    <connection from="bottom1B0.100.00" to="B0A0" fromLane="2" toLane="1" via=":B0_8_0" tl="B0" linkIndex="8" dir="l" state="o"/>
    <connection from="left0A0" to="left0A0.100.00" fromLane="1" toLane="1" via=":left0A0.100.00_0_0" dir="s" state="M"/>
    <connection from="left0A0" to="left0A0.100.00" fromLane="1" toLane="2" via=":left0A0.100.00_0_1" dir="s" state="M"/>
    <connection from="left0A0.100.00" to="A0bottom0" fromLane="1" toLane="1" via=":A0_9_0" tl="A0" linkIndex="9" dir="r" state="o"/>
    <connection from="left0A0.100.00" to="A0B0" fromLane="1" toLane="1" via=":A0_10_0" tl="A0" linkIndex="10" dir="s" state="o"/>
    <connection from="left0A0.100.00" to="A0A1" fromLane="2" toLane="1" via=":A0_11_0" tl="A0" linkIndex="11" dir="l" state="o"/>
    <connection from="left1A1" to="left1A1.100.00" fromLane="1" toLane="1" via=":left1A1.100.00_0_0" dir="s" state="M"/>
    <connection from="left1A1" to="left1A1.100.00" fromLane="1" toLane="2" via=":left1A1.100.00_0_1" dir="s" state="M"/>
    <connection from="left1A1.100.00" to="A1A0" fromLane="1" toLane="1" via=":A1_9_0" tl="A1" linkIndex="9" dir="r" state="o"/>
    <connection from="left1A1.100.00" to="A1B1" fromLane="1" toLane="1" via=":A1_10_0" tl="A1" linkIndex="10" dir="s" state="o"/>
    <connection from="left1A1.100.00" to="A1top0" fromLane="2" toLane="1" via=":A1_11_0" tl="A1" linkIndex="11" dir="l" state="o"/>
    <connection from="right0B0" to="right0B0.100.00" fromLane="1" toLane="1" via=":right0B0.100.00_0_0" dir="s" state="M"/>
    <connection from="right0B0" to="right0B0.100.00" fromLane="1" toLane="2" via=":right0B0.100.00_0_1" dir="s" state="M"/>
    <connection from="right0B0.100.00" to="B0B1" fromLane="1" toLane="1" via=":B0_3_0" tl="B0" linkIndex="3" dir="r" state="o"/>
    <connection from="right0B0.100.00" to="B0A0" fromLane="1" toLane="1" via=":B0_4_0" tl="B0" linkIndex="4" dir="s" state="o"/>
    <connection from="right0B0.100.00" to="B0bottom1" fromLane="2" toLane="1" via=":B0_5_0" tl="B0" linkIndex="5" dir="l" state="o"/>
    <connection from="right1B1" to="right1B1.100.00" fromLane="1" toLane="1" via=":right1B1.100.00_0_0" dir="s" state="M"/>
    <connection from="right1B1" to="right1B1.100.00" fromLane="1" toLane="2" via=":right1B1.100.00_0_1" dir="s" state="M"/>
    <connection from="right1B1.100.00" to="B1top1" fromLane="1" toLane="1" via=":B1_3_0" tl="B1" linkIndex="3" dir="r" state="o"/>
    <connection from="right1B1.100.00" to="B1A1" fromLane="1" toLane="1" via=":B1_4_0" tl="B1" linkIndex="4" dir="s" state="o"/>
    <connection from="right1B1.100.00" to="B1B0" fromLane="2" toLane="1" via=":B1_5_0" tl="B1" linkIndex="5" dir="l" state="o"/>
    <connection from="top0A1" to="top0A1.100.00" fromLane="1" toLane="1" via=":top0A1.100.00_0_0" dir="s" state="M"/>
    <connection from="top0A1" to="top0A1.100.00" fromLane="1" toLane="2" via=":top0A1.100.00_0_1" dir="s" state="M"/>
    <connection from="top0A1.100.00" to="A1left1" fromLane="1" toLane="1" via=":A1_0_0" tl="A1" linkIndex="0" dir="r" state="o"/>
    <connection from="top0A1.100.00" to="A1A0" fromLane="1" toLane="1" via=":A1_1_0" tl="A1" linkIndex="1" dir="s" state="o"/>
    <connection from="top0A1.100.00" to="A1B1" fromLane="2" toLane="1" via=":A1_2_0" tl="A1" linkIndex="2" dir="l" state="o"/>
    <connection from="top1B1" to="top1B1.100.00" fromLane="1" toLane="1" via=":top1B1.100.00_0_0" dir="s" state="M"/>
    <connection from="top1B1" to="top1B1.100.00" fromLane="1" toLane="2" via=":top1B1.100.00_0_1" dir="s" state="M"/>
    <connection from="top1B1.100.00" to="B1A1" fromLane="1" toLane="1" via=":B1_0_0" tl="B1" linkIndex="0" dir="r" state="o"/>
    <connection from="top1B1.100.00" to="B1B0" fromLane="1" toLane="1" via=":B1_1_0" tl="B1" linkIndex="1" dir="s" state="o"/>
    <connection from="top1B1.100.00" to="B1right1" fromLane="2" toLane="1" via=":B1_2_0" tl="B1" linkIndex="2" dir="l" state="o"/>

    <connection from=":A0_0" to="A0left0" fromLane="0" toLane="1" via=":A0_12_0" dir="r" state="m"/>
    <connection from=":A0_12" to="A0left0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A0_1" to="A0bottom0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A0_2" to="A0B0" fromLane="0" toLane="1" via=":A0_13_0" dir="l" state="m"/>
    <connection from=":A0_13" to="A0B0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A0_3" to="A0A1" fromLane="0" toLane="1" via=":A0_14_0" dir="r" state="m"/>
    <connection from=":A0_14" to="A0A1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A0_4" to="A0left0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A0_5" to="A0bottom0" fromLane="0" toLane="1" via=":A0_15_0" dir="l" state="m"/>
    <connection from=":A0_15" to="A0bottom0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A0_6" to="A0B0" fromLane="0" toLane="1" via=":A0_16_0" dir="r" state="m"/>
    <connection from=":A0_16" to="A0B0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A0_7" to="A0A1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A0_8" to="A0left0" fromLane="0" toLane="1" via=":A0_17_0" dir="l" state="m"/>
    <connection from=":A0_17" to="A0left0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A0_9" to="A0bottom0" fromLane="0" toLane="1" via=":A0_18_0" dir="r" state="m"/>
    <connection from=":A0_18" to="A0bottom0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A0_10" to="A0B0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A0_11" to="A0A1" fromLane="0" toLane="1" via=":A0_19_0" dir="l" state="m"/>
    <connection from=":A0_19" to="A0A1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A0A1.150.00_0" to="A0A1.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A0A1.150.00_0" to="A0A1.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":A0B0.150.00_0" to="A0B0.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A0B0.150.00_0" to="A0B0.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":A1_0" to="A1left1" fromLane="0" toLane="1" via=":A1_12_0" dir="r" state="m"/>
    <connection from=":A1_12" to="A1left1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A1_1" to="A1A0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A1_2" to="A1B1" fromLane="0" toLane="1" via=":A1_13_0" dir="l" state="m"/>
    <connection from=":A1_13" to="A1B1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A1_3" to="A1top0" fromLane="0" toLane="1" via=":A1_14_0" dir="r" state="m"/>
    <connection from=":A1_14" to="A1top0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A1_4" to="A1left1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A1_5" to="A1A0" fromLane="0" toLane="1" via=":A1_15_0" dir="l" state="m"/>
    <connection from=":A1_15" to="A1A0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A1_6" to="A1B1" fromLane="0" toLane="1" via=":A1_16_0" dir="r" state="m"/>
    <connection from=":A1_16" to="A1B1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A1_7" to="A1top0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A1_8" to="A1left1" fromLane="0" toLane="1" via=":A1_17_0" dir="l" state="m"/>
    <connection from=":A1_17" to="A1left1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A1_9" to="A1A0" fromLane="0" toLane="1" via=":A1_18_0" dir="r" state="m"/>
    <connection from=":A1_18" to="A1A0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":A1_10" to="A1B1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A1_11" to="A1top0" fromLane="0" toLane="1" via=":A1_19_0" dir="l" state="m"/>
    <connection from=":A1_19" to="A1top0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":A1A0.150.00_0" to="A1A0.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A1A0.150.00_0" to="A1A0.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":A1B1.150.00_0" to="A1B1.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":A1B1.150.00_0" to="A1B1.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":B0_0" to="B0A0" fromLane="0" toLane="1" via=":B0_12_0" dir="r" state="m"/>
    <connection from=":B0_12" to="B0A0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B0_1" to="B0bottom1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B0_2" to="B0right0" fromLane="0" toLane="1" via=":B0_13_0" dir="l" state="m"/>
    <connection from=":B0_13" to="B0right0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B0_3" to="B0B1" fromLane="0" toLane="1" via=":B0_14_0" dir="r" state="m"/>
    <connection from=":B0_14" to="B0B1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B0_4" to="B0A0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B0_5" to="B0bottom1" fromLane="0" toLane="1" via=":B0_15_0" dir="l" state="m"/>
    <connection from=":B0_15" to="B0bottom1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B0_6" to="B0right0" fromLane="0" toLane="1" via=":B0_16_0" dir="r" state="m"/>
    <connection from=":B0_16" to="B0right0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B0_7" to="B0B1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B0_8" to="B0A0" fromLane="0" toLane="1" via=":B0_17_0" dir="l" state="m"/>
    <connection from=":B0_17" to="B0A0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B0_9" to="B0bottom1" fromLane="0" toLane="1" via=":B0_18_0" dir="r" state="m"/>
    <connection from=":B0_18" to="B0bottom1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B0_10" to="B0right0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B0_11" to="B0B1" fromLane="0" toLane="1" via=":B0_19_0" dir="l" state="m"/>
    <connection from=":B0_19" to="B0B1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B0A0.150.00_0" to="B0A0.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B0A0.150.00_0" to="B0A0.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":B0B1.150.00_0" to="B0B1.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B0B1.150.00_0" to="B0B1.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":B1_0" to="B1A1" fromLane="0" toLane="1" via=":B1_12_0" dir="r" state="m"/>
    <connection from=":B1_12" to="B1A1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B1_1" to="B1B0" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B1_2" to="B1right1" fromLane="0" toLane="1" via=":B1_13_0" dir="l" state="m"/>
    <connection from=":B1_13" to="B1right1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B1_3" to="B1top1" fromLane="0" toLane="1" via=":B1_14_0" dir="r" state="m"/>
    <connection from=":B1_14" to="B1top1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B1_4" to="B1A1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B1_5" to="B1B0" fromLane="0" toLane="1" via=":B1_15_0" dir="l" state="m"/>
    <connection from=":B1_15" to="B1B0" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B1_6" to="B1right1" fromLane="0" toLane="1" via=":B1_16_0" dir="r" state="m"/>
    <connection from=":B1_16" to="B1right1" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B1_7" to="B1top1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B1_8" to="B1A1" fromLane="0" toLane="1" via=":B1_17_0" dir="l" state="m"/>
    <connection from=":B1_17" to="B1A1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B1_9" to="B1B0" fromLane="0" toLane="1" via=":B1_18_0" dir="r" state="m"/>
    <connection from=":B1_18" to="B1B0" fromLane="0" toLane="1" dir="r" state="m"/>
    <connection from=":B1_10" to="B1right1" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B1_11" to="B1top1" fromLane="0" toLane="1" via=":B1_19_0" dir="l" state="m"/>
    <connection from=":B1_19" to="B1top1" fromLane="0" toLane="1" dir="l" state="m"/>
    <connection from=":B1A1.150.00_0" to="B1A1.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B1A1.150.00_0" to="B1A1.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":B1B0.150.00_0" to="B1B0.150.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":B1B0.150.00_0" to="B1B0.150.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":bottom0A0.100.00_0" to="bottom0A0.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":bottom0A0.100.00_0" to="bottom0A0.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":bottom1B0.100.00_0" to="bottom1B0.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":bottom1B0.100.00_0" to="bottom1B0.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":left0A0.100.00_0" to="left0A0.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":left0A0.100.00_0" to="left0A0.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":left1A1.100.00_0" to="left1A1.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":left1A1.100.00_0" to="left1A1.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":right0B0.100.00_0" to="right0B0.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":right0B0.100.00_0" to="right0B0.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":right1B1.100.00_0" to="right1B1.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":right1B1.100.00_0" to="right1B1.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":top0A1.100.00_0" to="top0A1.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":top0A1.100.00_0" to="top0A1.100.00" fromLane="1" toLane="2" dir="s" state="M"/>
    <connection from=":top1B1.100.00_0" to="top1B1.100.00" fromLane="0" toLane="1" dir="s" state="M"/>
    <connection from=":top1B1.100.00_0" to="top1B1.100.00" fromLane="1" toLane="2" dir="s" state="M"/>

    <connection from=":A0_c0" to=":A0_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_c1" to=":A0_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_c2" to=":A0_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_c3" to=":A0_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_w0" to=":A0_c3" fromLane="0" toLane="0" tl="A0" linkIndex="15" dir="s" state="M"/>
    <connection from=":A0_w0" to="A0left0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A1A0.150.00" to=":A0_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_w1" to=":A0_c0" fromLane="0" toLane="0" tl="A0" linkIndex="12" dir="s" state="M"/>
    <connection from=":A0_w1" to="A0A1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B0A0.150.00" to=":A0_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_w2" to=":A0_c1" fromLane="0" toLane="0" tl="A0" linkIndex="13" dir="s" state="M"/>
    <connection from=":A0_w2" to="A0B0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="bottom0A0.100.00" to=":A0_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0_w3" to=":A0_c2" fromLane="0" toLane="0" tl="A0" linkIndex="14" dir="s" state="M"/>
    <connection from=":A0_w3" to="A0bottom0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="left0A0.100.00" to=":A0_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0A1.150.00_w0" to="A0A1.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A0A1" to=":A0A1.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A0B0.150.00_w0" to="A0B0.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A0B0" to=":A0B0.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_c0" to=":A1_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_c1" to=":A1_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_c2" to=":A1_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_c3" to=":A1_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_w0" to=":A1_c3" fromLane="0" toLane="0" tl="A1" linkIndex="15" dir="s" state="M"/>
    <connection from=":A1_w0" to="A1left1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="top0A1.100.00" to=":A1_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_w1" to=":A1_c0" fromLane="0" toLane="0" tl="A1" linkIndex="12" dir="s" state="M"/>
    <connection from=":A1_w1" to="A1top0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B1A1.150.00" to=":A1_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_w2" to=":A1_c1" fromLane="0" toLane="0" tl="A1" linkIndex="13" dir="s" state="M"/>
    <connection from=":A1_w2" to="A1B1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A0A1.150.00" to=":A1_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1_w3" to=":A1_c2" fromLane="0" toLane="0" tl="A1" linkIndex="14" dir="s" state="M"/>
    <connection from=":A1_w3" to="A1A0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="left1A1.100.00" to=":A1_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1A0.150.00_w0" to="A1A0.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A1A0" to=":A1A0.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":A1B1.150.00_w0" to="A1B1.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A1B1" to=":A1B1.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_c0" to=":B0_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_c1" to=":B0_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_c2" to=":B0_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_c3" to=":B0_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_w0" to=":B0_c3" fromLane="0" toLane="0" tl="B0" linkIndex="15" dir="s" state="M"/>
    <connection from=":B0_w0" to="B0A0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B1B0.150.00" to=":B0_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_w1" to=":B0_c0" fromLane="0" toLane="0" tl="B0" linkIndex="12" dir="s" state="M"/>
    <connection from=":B0_w1" to="B0B1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="right0B0.100.00" to=":B0_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_w2" to=":B0_c1" fromLane="0" toLane="0" tl="B0" linkIndex="13" dir="s" state="M"/>
    <connection from=":B0_w2" to="B0right0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="bottom1B0.100.00" to=":B0_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0_w3" to=":B0_c2" fromLane="0" toLane="0" tl="B0" linkIndex="14" dir="s" state="M"/>
    <connection from=":B0_w3" to="B0bottom1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A0B0.150.00" to=":B0_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0A0.150.00_w0" to="B0A0.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B0A0" to=":B0A0.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B0B1.150.00_w0" to="B0B1.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B0B1" to=":B0B1.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_c0" to=":B1_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_c1" to=":B1_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_c2" to=":B1_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_c3" to=":B1_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_w0" to=":B1_c3" fromLane="0" toLane="0" tl="B1" linkIndex="15" dir="s" state="M"/>
    <connection from=":B1_w0" to="B1A1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="top1B1.100.00" to=":B1_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_w1" to=":B1_c0" fromLane="0" toLane="0" tl="B1" linkIndex="12" dir="s" state="M"/>
    <connection from=":B1_w1" to="B1top1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="right1B1.100.00" to=":B1_w1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_w2" to=":B1_c1" fromLane="0" toLane="0" tl="B1" linkIndex="13" dir="s" state="M"/>
    <connection from=":B1_w2" to="B1right1" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B0B1.150.00" to=":B1_w2" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1_w3" to=":B1_c2" fromLane="0" toLane="0" tl="B1" linkIndex="14" dir="s" state="M"/>
    <connection from=":B1_w3" to="B1B0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="A1B1.150.00" to=":B1_w3" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1A1.150.00_w0" to="B1A1.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B1A1" to=":B1A1.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":B1B0.150.00_w0" to="B1B0.150.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="B1B0" to=":B1B0.150.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":bottom0A0.100.00_w0" to="bottom0A0.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="bottom0A0" to=":bottom0A0.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":bottom1B0.100.00_w0" to="bottom1B0.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="bottom1B0" to=":bottom1B0.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":left0A0.100.00_w0" to="left0A0.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="left0A0" to=":left0A0.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":left1A1.100.00_w0" to="left1A1.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="left1A1" to=":left1A1.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":right0B0.100.00_w0" to="right0B0.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="right0B0" to=":right0B0.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":right1B1.100.00_w0" to="right1B1.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="right1B1" to=":right1B1.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":top0A1.100.00_w0" to="top0A1.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="top0A1" to=":top0A1.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":top1B1.100.00_w0" to="top1B1.100.00" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from="top1B1" to=":top1B1.100.00_w0" fromLane="0" toLane="0" dir="s" state="M"/>
</net>
